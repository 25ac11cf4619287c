CREATE TABLE IF NOT EXISTS laurel_owner (
	id INTEGER PRIMARY KEY,
	store_identity {name} NOT NULL
) {table};

-- A transaction takes a lock by updating its row.
CREATE TABLE IF NOT EXISTS laurel_locks (
	name {name} PRIMARY KEY,
	uses BIGINT NOT NULL
) {table};
INSERT INTO laurel_locks (name, uses) VALUES ('copies', 0), ('standings', 0), ('chains', 0) {unless_present name};

-- A copy is 'staging' while it is written, then 'current', then 'dead' until its rows are deleted.
CREATE TABLE IF NOT EXISTS laurel_copies (
	id BIGINT PRIMARY KEY,
	state {name} NOT NULL,
	touched BIGINT NOT NULL,
	board_id {name} NOT NULL,
	board {name} NOT NULL,
	period {name} NOT NULL,
	scope {name} NOT NULL,
	period_start {time},
	period_end {time},
	revision BIGINT NOT NULL,
	tie_len INTEGER NOT NULL,
	is_dense BOOLEAN NOT NULL,
	total BIGINT NOT NULL,
	ties BIGINT NOT NULL
) {table};
CREATE INDEX laurel_copies_by_id ON laurel_copies (board_id, period, scope);
CREATE INDEX laurel_copies_by_name ON laurel_copies (board, period, scope);
CREATE INDEX laurel_copies_by_state ON laurel_copies (state);

-- Positions count from 0, and ties_before counts groups of tied rows. An erased row is NULL from member on.
CREATE TABLE IF NOT EXISTS laurel_rows (
	copy_id BIGINT NOT NULL,
	position BIGINT NOT NULL,
	tie_start BIGINT NOT NULL,
	ties_before BIGINT NOT NULL,
	place BIGINT NOT NULL,
	member {member},
	sort_key {key},
	stored_value {bytes},
	score_text VARCHAR(32),
	time {time},
	column_values {json},
	data {json},
	PRIMARY KEY (copy_id, position)
) {table};
CREATE UNIQUE INDEX laurel_rows_by_member ON laurel_rows (copy_id, member);
CREATE INDEX laurel_rows_by_order ON laurel_rows (copy_id, sort_key);

CREATE TABLE IF NOT EXISTS laurel_hidden (
	board_id {name} NOT NULL,
	member {member} NOT NULL,
	PRIMARY KEY (board_id, member)
) {table};

-- Members who were erased while a copy was staging, and whom its remaining rows may still name.
CREATE TABLE IF NOT EXISTS laurel_erasures (
	copy_id BIGINT NOT NULL,
	digest {name} NOT NULL,
	PRIMARY KEY (copy_id, digest)
) {table};

{create_view} laurel_history AS
SELECT c.board, c.period, c.scope,
	ROW_NUMBER() OVER ranking AS position,
	CASE WHEN c.is_dense THEN DENSE_RANK() OVER places ELSE RANK() OVER places END AS place,
	r.member, CAST(r.score_text AS {number}) AS score, r.score_text, r.time, r.column_values, r.data,
	c.period_start, c.period_end
FROM laurel_copies c CROSS JOIN laurel_rows r
WHERE c.state = 'current' AND r.copy_id = c.id AND r.member IS NOT NULL
	AND NOT EXISTS (SELECT 1 FROM laurel_hidden h WHERE h.board_id = c.board_id AND h.member = r.member)
WINDOW ranking AS (PARTITION BY c.board, c.period, c.scope, c.id ORDER BY r.position),
	places AS (PARTITION BY c.board, c.period, c.scope, c.id ORDER BY r.place);

CREATE TABLE IF NOT EXISTS laurel_standings (
	board {name} NOT NULL,
	period {name} NOT NULL,
	scope {name} NOT NULL,
	position BIGINT NOT NULL,
	place BIGINT NOT NULL,
	member {member} NOT NULL,
	score {number} NOT NULL,
	score_text VARCHAR(32) NOT NULL,
	time {time},
	column_values {json},
	data {json},
	flushed_at {time},
	PRIMARY KEY (board, period, scope, position)
) {table};
CREATE INDEX laurel_standings_by_member ON laurel_standings (member);

-- Unsigned numbers keep their bits, and times are Unix microseconds.
CREATE TABLE IF NOT EXISTS laurel_chains (
	id {name} PRIMARY KEY,
	shard {name} NOT NULL,
	state {name} NOT NULL,
	step BIGINT NOT NULL,
	segments BIGINT NOT NULL,
	log_seq BIGINT NOT NULL,
	log_mark BIGINT NOT NULL,
	shard_version BIGINT NOT NULL,
	snapshot_bytes BIGINT NOT NULL,
	log_bytes BIGINT NOT NULL,
	started BIGINT NOT NULL,
	saved BIGINT NOT NULL
) {table};
CREATE INDEX laurel_chains_by_shard ON laurel_chains (shard);

CREATE TABLE IF NOT EXISTS laurel_segments (
	chain_id {name} NOT NULL,
	number BIGINT NOT NULL,
	data {bytes},
	PRIMARY KEY (chain_id, number)
) {table_of_blobs};
