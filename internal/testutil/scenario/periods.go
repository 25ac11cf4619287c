package scenario

// periodScenarios cover calendar periods and closing.
var periodScenarios = []Scenario{
	{"ISO week-years", []Step{
		PutSpec(`{"op":"add","periods":["week"],"close_after":"never"}`),
		Submit("A", "1", `"time":"2024-01-02T12:00:00Z"`),
		Submit("A", "2", `"time":"2024-12-31T12:00:00Z"`),
		Submit("A", "4", `"time":"2025-01-01T12:00:00Z"`),
		Get("/entries?period=2024-W01").ExpectEntries("1 A 1"),
		Get("/entries?period=2025-W01").ExpectEntries("1 A 6"),
		Get("/entries?period=week&at=2021-01-04T00:00:00Z&ago=1").ExpectJSON(`{"period":{"id":"2020-W53"}}`),
	}},
	{"the last microsecond of a month", []Step{
		PutSpec(`{"op":"add","periods":["month"],"close_after":"never"}`),
		Submit("A", "3", `"time":"2026-09-10T00:00:00Z"`),
		Submit("B", "4", `"time":"2026-09-11T00:00:00Z"`),
		Submit("A", "2", `"time":"2026-09-30T23:59:59.999999Z"`),
		Submit("B", "9", `"time":"2026-10-01T00:00:00Z"`),
		Get("/entries?period=2026-09").ExpectEntries("1 A 5", "2 B 4"),
		Get("/entries?period=2026-10").ExpectEntries("1 B 9"),
	}},
	{"the previous month from the 31st", []Step{
		PutSpec(`{"periods":["month"]}`),
		Get("/entries?period=month&at=2026-03-31T12:00:00Z&ago=1").
			ExpectJSON(`{"period":{"id":"2026-02","start":"2026-02-01T00:00:00Z","end":"2026-03-01T00:00:00Z"}}`),
	}},
	{"a 23-hour day at the start of DST", []Step{
		PutSpec(`{"periods":["day"],"timezone":"America/New_York","close_after":"never"}`),
		Submit("A", "1", `"time":"2022-03-14T03:30:00Z"`),
		Submit("B", "1", `"time":"2022-03-14T04:30:00Z"`),
		Get("/entries?period=2022-03-13").
			ExpectJSON(`{"period":{"start":"2022-03-13T05:00:00Z","end":"2022-03-14T04:00:00Z"},"entries":[{"member":"A"}]}`),
	}},
	{"a DST transition that skips midnight", []Step{
		PutSpec(`{"periods":["day"],"timezone":"America/Santiago","close_after":"never"}`),
		Submit("A", "1", `"time":"2021-09-05T03:30:00Z"`),
		Submit("B", "1", `"time":"2021-09-05T04:00:00Z"`),
		Get("/entries?period=2021-09-05").
			ExpectJSON(`{"period":{"start":"2021-09-05T04:00:00Z","end":"2021-09-06T03:00:00Z"},"entries":[{"member":"B"}]}`),
	}},
	{"reset_at shifts the day boundary", []Step{
		PutSpec(`{"periods":["day"],"timezone":"Asia/Shanghai","reset_at":"05:00","close_after":"never"}`),
		Submit("A", "1", `"time":"2026-03-03T04:59:00+08:00"`),
		Submit("B", "1", `"time":"2026-03-03T05:00:00+08:00"`),
		Get("/entries?period=2026-03-02").ExpectEntries("1 A 1"),
	}},
	{"one submission updates several periods", []Step{
		PutSpec(`{"periods":["day","week","all"],"close_after":"never"}`),
		Submit("A", "5", `"time":"2026-03-02T10:00:00Z"`),
		Submit("A", "3", `"time":"2026-03-03T10:00:00Z"`).
			ExpectJSON(`{"rankings":[{"period":"2026-03-03","changed":true},{"period":"2026-W10","changed":false},{"period":"all","score":5}]}`),
		Submit("B", "4", `"time":"2026-03-03T11:00:00Z"`),
		Get("/entries?period=2026-03-03").ExpectEntries("1 B 4", "2 A 3"),
		Get("/entries?period=2026-W10").ExpectEntries("1 A 5", "2 B 4"),
		Get("/entries").ExpectEntries(),
	}},
	{"a rolling window", []Step{
		PutSpec(`{"op":"add","periods":["last3d"],"close_after":"never"}`),
		Submit("A", "5", `"time":"2026-03-01T10:00:00Z"`),
		Submit("A", "1", `"time":"2026-03-03T10:00:00Z"`),
		Submit("B", "2", `"time":"2026-03-04T10:00:00Z"`),
		Get("/entries?period=last3d:2026-03-03").ExpectEntries("1 A 6"),
		Get("/entries?period=last3d:2026-03-04").ExpectEntries("1 B 2", "2 A 1"),
	}},
	{"closed periods, future times and backfills", []Step{
		PutSpec(`{"op":"add","periods":["day"]}`),
		Submit("A", "5", `"time":"2026-03-02T10:00:00Z"`).ExpectError(409, "period_closed"),
		Submit("A", "5", `"time":"2199-01-01T00:00:00Z"`).ExpectError(422, "time_in_future"),
		Get("/entries?period=2026-03-02").ExpectEntries(),
		Submit("A", "5", `"time":"2026-03-02T10:00:00Z","backfill":true`),
		Get("/entries?period=2026-03-02").ExpectJSON(`{"period":{"closed":true},"entries":[{"member":"A","rank":1,"score":5}]}`),
	}},
	{"closed target periods are skipped", []Step{
		PutSpec(`{"op":"add","periods":["day","all"]}`),
		Submit("A", "5", `"time":"2026-03-02T10:00:00Z"`).ExpectJSON(`{"rankings":[{"period":"all"}],"skipped":[{"period":"2026-03-02"}]}`),
		Get("/entries?period=all").ExpectEntries("1 A 5"),
	}},
	{"invalid period settings", []Step{
		PutSpec(`{"timezone":"Mars/Olympus"}`).ExpectError(422, "invalid"),
		PutSpec(`{"period":"day"}`).ExpectError(422, "invalid"),
		PutSpec(`{"periods":["fortnight"]}`).ExpectError(422, "invalid"),
	}},
}
