package transfer

import (
	"encoding/binary"
	"io"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/laurel/laurel/internal/tabular"
)

const blockBytes = 256 << 10

// A rowSpool stores the bound cells in a temporary file, so that the input is parsed once and cannot change
// between validation and writing. A row is encoded as its line number, its error message (or "") and its cells,
// with a varint length before each string. The encoding is part of the fingerprint. Rows are grouped in blocks, so
// that reading allocates once per block.
type rowSpool struct {
	file        *tabular.TempFile
	block       []byte
	blockSizes  []int
	size, limit int64
	hash        *xxhash.Digest
}

type spooledRow struct {
	line         int
	errorMessage string
	cells        []string
}

func newRowSpool(limit int64) (*rowSpool, error) {
	file, err := tabular.NewTempFile()
	if err != nil {
		return nil, err
	}
	return &rowSpool{file: file, limit: limit, hash: xxhash.New()}, nil
}

func (s *rowSpool) Close() error { return s.file.Close() }

// Sum returns the hash of all flushed blocks.
func (s *rowSpool) Sum() uint64 { return s.hash.Sum64() }

func appendLengthPrefixed(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func (s *rowSpool) addRow(row *spooledRow) error {
	s.block = appendLengthPrefixed(binary.AppendUvarint(s.block, uint64(row.line)), row.errorMessage)
	for _, cell := range row.cells {
		s.block = appendLengthPrefixed(s.block, cell)
	}
	if len(s.block) < blockBytes {
		return nil
	}
	return s.flush()
}

func (s *rowSpool) flush() error {
	// Allow four times the limit, because line numbers and lengths add overhead, especially with short cells.
	if s.size += int64(len(s.block)); s.size/4 > s.limit {
		return tabular.NewFileSizeError(s.limit)
	}
	_, err := io.MultiWriter(s.file, s.hash).Write(s.block)
	s.block, s.blockSizes = s.block[:0], append(s.blockSizes, len(s.block))
	return err
}

// iterateRows yields the flushed rows, which have cellCount cells each. It reuses one row, and stops after an
// error.
func (s *rowSpool) iterateRows(cellCount int) iter.Seq2[*spooledRow, error] {
	return func(yield func(*spooledRow, error) bool) {
		file, row := io.NewSectionReader(s.file, 0, s.size), &spooledRow{cells: make([]string, cellCount)}
		var block []byte
		for _, size := range s.blockSizes {
			block = slices.Grow(block[:0], size)[:size]
			if _, err := io.ReadFull(file, block); err != nil {
				yield(nil, err)
				return
			}
			for r := (blockReader{bytes: block, text: string(block)}); r.offset < size; {
				row.line, row.errorMessage = r.readUvarint(), r.readString()
				for i := range row.cells {
					row.cells[i] = r.readString()
				}
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// A blockReader holds one block twice: as bytes to decode varints from, and as a string to slice cells from.
type blockReader struct {
	bytes  []byte
	text   string
	offset int
}

func (r *blockReader) readUvarint() int {
	if n := r.bytes[r.offset]; n < 0x80 {
		r.offset++
		return int(n)
	}
	n, size := binary.Uvarint(r.bytes[r.offset:])
	r.offset += size
	return int(n)
}

func (r *blockReader) readString() string {
	size := r.readUvarint()
	r.offset += size
	return r.text[r.offset-size : r.offset]
}
