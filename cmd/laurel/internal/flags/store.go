package flags

import (
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/laurel/laurel"
)

// NoSQL is the value of --sql that disables the archive and the backup.
const NoSQL = "none"

// Store holds the flags that locate and configure the store.
type Store struct {
	// Location is a data directory, a Redis URL or a server's URL.
	Location string
	// Key and CAFile apply only to a server's URL.
	Key, CAFile  string
	SQL          string
	Reads        laurel.Reads
	MaxStaleness time.Duration
	// LockTimeout limits the wait for a data directory that another process has open.
	LockTimeout time.Duration

	// The commands that use the remaining fields register the flags for them.
	Source      Source
	ReadThrough bool
	Flushes     []laurel.FlushSchedule
}

// Register adds the flags that every command has.
func (f *Store) Register(flagSet *pflag.FlagSet) {
	flagSet.StringVar(&f.Location, "store", "./laurel-data", "the store's `location`: a data directory, a redis://, redis+sentinel:// or redis+cluster:// URL, or a Laurel server's http(s):// URL")
	flagSet.StringVar(&f.SQL, "sql", "", "the `URL` of the archive and backup: sqlite:PATH, postgres://, mysql:// or none; a data directory defaults to a SQLite file inside it")
	flagSet.StringVar(&f.Key, "key", "", "the `key` for a server's URL; LAUREL_KEY keeps it out of the process list")
	flagSet.StringVar(&f.CAFile, "tls-ca", "", "a PEM `file` with the only CAs to trust for a server's https:// URL")
	f.Reads = laurel.ReadPrimary
	flagSet.Var(choiceValue[laurel.Reads]{&f.Reads, []string{"primary", "replica"}}, "reads", "which Redis servers serve reads; a replica may lag")
	flagSet.DurationVar(&f.MaxStaleness, "max-staleness", 0, "the maximum staleness of reads of hot rankings on Redis")
	flagSet.DurationVar(&f.LockTimeout, "wait", 5*time.Minute, "how long to wait for a data directory that another command has open")
}

// StoreKind is the type of store that --store refers to.
type StoreKind int

// The kinds of store.
const (
	EmbeddedStore StoreKind = iota
	RedisStore
	RemoteServer
)

var (
	// schemePattern requires at least two characters, so that a Windows drive letter is not a scheme.
	schemePattern   = regexp.MustCompile(`^\s*([A-Za-z][A-Za-z0-9+._-]+):`)
	hostPortPattern = regexp.MustCompile(`^[^/\\]*:[0-9]+(/|$)`)
)

// ParseKind validates the flags and returns the kind of store. Its errors never quote Location, which may
// contain a password.
func (f *Store) ParseKind() (StoreKind, error) {
	scheme, _, isURL := strings.Cut(f.Location, "://")
	switch {
	case f.Location == "":
		return 0, UsageErrorf("--store is empty; specify a data directory or a URL")
	case f.Location == "~" || strings.HasPrefix(f.Location, "~/"):
		return 0, UsageErrorf("--store starts with ~, which only a shell expands; use the full path")
	case f.MaxStaleness < 0:
		return 0, UsageErrorf("--max-staleness is %v; use 0 or more", f.MaxStaleness)
	case !isURL && !schemePattern.MatchString(f.Location) && !hostPortPattern.MatchString(f.Location):
		return EmbeddedStore, nil
	case !isURL:
		return 0, UsageErrorf("--store looks like a network address; start it with redis:// or http://, or with ./ if it is a directory")
	}
	switch strings.ToLower(scheme) {
	case "http", "https":
		return RemoteServer, nil
	case "redis", "rediss", "redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster":
		return RedisStore, nil
	case "postgres", "postgresql", "mysql", "sqlite":
		return 0, UsageErrorf("--store: %q is not a known scheme for live boards; specify a data directory or a Redis URL, and pass the database as --sql", scheme)
	}
	return 0, UsageErrorf("--store: %.20q is not a known scheme; specify a data directory, or a redis, rediss, redis+sentinel, redis+cluster, http or https URL", scheme)
}

// IsEmbedded reports whether the flags are valid and refer to a data directory.
func (f *Store) IsEmbedded() bool {
	kind, err := f.ParseKind()
	return err == nil && kind == EmbeddedStore
}
