package archive

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A dialect holds the differences between databases. Statements are written once, with ? for a parameter and
// {name} for an entry of macros.
type dialect struct {
	macros map[string]string
	// numberedParameters means that parameters are written as $1, $2.
	numberedParameters bool
	// beginRead starts a read-only snapshot. beginWrite starts a transaction in which each statement sees
	// everything committed before that statement.
	beginRead, beginWrite []string
	// readOnlyQuery returns a row if the server is a replica or has been made read-only.
	readOnlyQuery string
	// lockSchema excludes other migrations until unlockSchema runs or, if unlockSchema is empty, until the
	// transaction ends.
	lockSchema, unlockSchema string
	// analyze updates the planner's statistics after a bulk insert. Without it, the planner may scan a whole copy
	// to find one row.
	analyze    string
	insertRows func(tx *transaction, rows [][]any) error
	// timeLayout, if set, is the layout in which times are stored as text.
	timeLayout string

	// The remaining fields apply to the user's query in a Source.

	identifierQuote string
	// instantType is the column type whose values are absolute instants, not wall-clock times.
	instantType string
	// setTimeZone, if set, applies the zone named by its parameter until the transaction ends.
	setTimeZone string
	// tokenPattern matches quoted text, comments and semicolons.
	tokenPattern *regexp.Regexp
	// rawValuePrefix precedes a column name to stop the driver from converting its values.
	rawValuePrefix string
	// binaryTextFormat is the format string that casts a column to text with bytewise comparison.
	binaryTextFormat string
	// memberCondition returns a WHERE condition that compares column with member, or "" if typeName cannot
	// represent member.
	memberCondition func(column, typeName, member string) (condition string, args []any)
}

const commonTokenPattern = `--[^\n]*|/\*.*?\*/|;`

var sqliteDialect = &dialect{
	macros: map[string]string{
		"name": "TEXT", "member": "TEXT", "key": "BLOB", "bytes": "BLOB", "json": "TEXT", "time": "TEXT", "number": "NUMERIC",
		"table": "WITHOUT ROWID", "table_of_blobs": "", "create_view": "CREATE VIEW",
		"now": "unixepoch()", "index": "INDEXED BY @", "unless_present": "ON CONFLICT DO NOTHING",
	},
	beginRead:        []string{"BEGIN"},
	beginWrite:       []string{"BEGIN IMMEDIATE"},
	insertRows:       insertWithValues,
	timeLayout:       "2006-01-02T15:04:05.000000Z",
	identifierQuote:  "`",
	tokenPattern:     regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|\[[^\]]*\]|` + "`[^`]*`|" + commonTokenPattern),
	rawValuePrefix:   "+",
	binaryTextFormat: "CAST(%s AS TEXT) COLLATE BINARY",
	memberCondition:  buildSQLiteMemberCondition,
}

// postgresDialect is the base of newPostgresDialect.
var postgresDialect = &dialect{
	macros: map[string]string{
		"name": `TEXT COLLATE "C"`, "member": `TEXT COLLATE "C"`, "key": "BYTEA", "bytes": "BYTEA",
		"json": "JSON", "time": "TIMESTAMPTZ", "number": "NUMERIC", // JSONB rejects \u0000.
		"table": "", "table_of_blobs": "", "create_view": "CREATE VIEW",
		"now": "CAST(EXTRACT(EPOCH FROM now()) AS BIGINT)", "index": "", "unless_present": "ON CONFLICT DO NOTHING",
	},
	numberedParameters: true,
	beginRead:          []string{"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
	// A commit must be durable before its ranking is evicted from the live store, even if the server defaults to
	// asynchronous commits.
	beginWrite: []string{`BEGIN ISOLATION LEVEL READ COMMITTED;
		SELECT set_config('synchronous_commit', 'local', true) WHERE current_setting('synchronous_commit') = 'off'`},
	readOnlyQuery:    "SELECT 1 WHERE current_setting('transaction_read_only') = 'on'",
	setTimeZone:      "SELECT set_config('TimeZone', ?, true)",
	lockSchema:       "SELECT 1 FROM pg_advisory_xact_lock(hashtext('laurel_schema'))",
	analyze:          "ANALYZE (SKIP_LOCKED) laurel_rows (copy_id, position, member, sort_key)",
	insertRows:       insertWithCopy,
	identifierQuote:  `"`,
	instantType:      "TIMESTAMPTZ",
	tokenPattern:     regexp.MustCompile(`(?s)\b[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\B\$\w*\$.*?\$\w*\$|` + commonTokenPattern),
	binaryTextFormat: `CAST(%s AS TEXT) COLLATE "C"`,
	memberCondition:  buildPostgresMemberCondition,
}

// mysqlDialect uses binary columns, because every MySQL text collation treats some distinct members as equal, such
// as "bob" and "bob ".
var mysqlDialect = &dialect{
	macros: map[string]string{
		"name": "VARBINARY(255)", "member": "VARBINARY(1024)", "key": "VARBINARY(2048)", "bytes": "MEDIUMBLOB",
		"json": "MEDIUMTEXT", "time": "DATETIME(6)", "number": "DECIMAL(28,9)", // JSON rounds long numbers.
		"table": innoDBTableOptions, "table_of_blobs": innoDBTableOptions, "create_view": "CREATE SQL SECURITY INVOKER VIEW",
		"now": "UNIX_TIMESTAMP()", "index": "FORCE INDEX (@)", "unless_present": "ON DUPLICATE KEY UPDATE @ = @",
	},
	beginRead:  []string{"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION READ ONLY"},
	beginWrite: []string{"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION"},
	// The server does not enforce read_only for an administrator, whose writes to a demoted primary would be lost.
	readOnlyQuery:    "SELECT 1 FROM DUAL WHERE CAST(@@read_only AS CHAR) NOT IN ('0', 'OFF') OR @@innodb_read_only",
	lockSchema:       "SELECT 1 FROM DUAL WHERE GET_LOCK('laurel_schema', 3600)",
	unlockSchema:     "DO RELEASE_LOCK('laurel_schema')",
	insertRows:       insertWithValues,
	identifierQuote:  "`",
	instantType:      "TIMESTAMP",
	tokenPattern:     regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|#[^\n]*|--\s*?\n|--[ \t][^\n]*|/\*.*?\*/|;|` + "`[^`]*`"),
	binaryTextFormat: "CAST(CAST(%s AS CHAR) AS BINARY)",
	memberCondition:  buildMySQLMemberCondition,
}

const innoDBTableOptions = "ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4"

// renderStatement translates statement to the dialect. In {name argument}, argument replaces each @ in the macro.
func (d *dialect) renderStatement(statement string) string {
	var out strings.Builder
	for parameter := 1; ; {
		index := strings.IndexAny(statement, "{?")
		if index < 0 {
			return out.String() + statement
		}
		out.WriteString(statement[:index])
		delimiter, rest := statement[index], statement[index+1:]
		switch {
		case delimiter == '{':
			var macro string
			macro, rest, _ = strings.Cut(rest, "}")
			name, argument, _ := strings.Cut(macro, " ")
			out.WriteString(strings.ReplaceAll(d.macros[name], "@", argument))
		case d.numberedParameters:
			out.WriteString("$" + strconv.Itoa(parameter))
			parameter++
		default:
			out.WriteByte('?')
		}
		statement = rest
	}
}

// encodeTime returns the parameter value for a {time} column. The zero time is NULL.
func (d *dialect) encodeTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	if d.timeLayout != "" {
		return t.UTC().Format(d.timeLayout)
	}
	return t.UTC().Truncate(time.Microsecond)
}

func (d *dialect) quoteIdentifier(name string) string {
	return d.identifierQuote + strings.ReplaceAll(name, d.identifierQuote, d.identifierQuote+d.identifierQuote) + d.identifierQuote
}

// repeatWithCommas returns count comma-separated copies of item.
func repeatWithCommas(item string, count int) string { return item + strings.Repeat(","+item, count-1) }
