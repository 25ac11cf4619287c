package store

import "fmt"

const (
	clusterSlotCount = 16384
	// slotTolerance is the maximum distance from the target slot. Meeting it takes about 250 attempts, and it
	// is half the slot distance between the shards of a board with the maximum shard count.
	slotTolerance = 32
)

// GenerateShardNames returns n shard names whose Redis Cluster hash slots are evenly spaced. With random names,
// three shards would be on three different nodes only one time in five. Stored data depends on these names.
func GenerateShardNames(id string, n int) []string {
	names := []string{id + ".0"}
	first := computeClusterSlot(names[0])
	for i := 1; i < n; i++ {
		targetSlot := first + i*clusterSlotCount/n
		for salt := 0; len(names) == i; salt++ {
			name := fmt.Sprintf("%s.%x.%d", id, salt, i)
			if (computeClusterSlot(name)-targetSlot+slotTolerance+2*clusterSlotCount)%clusterSlotCount <= 2*slotTolerance {
				names = append(names, name)
			}
		}
	}
	return names
}

// computeClusterSlot returns the hash slot of tag: its CRC-16/XMODEM modulo clusterSlotCount.
func computeClusterSlot(tag string) int {
	var crc uint16
	for i := range len(tag) {
		crc ^= uint16(tag[i]) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int(crc) % clusterSlotCount
}
