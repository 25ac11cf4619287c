package laureltype

// Stats is the score distribution of a ranking. For an empty ranking only Period, Scope and Count are set.
type Stats struct {
	Period Period `json:"period"`
	Scope  string `json:"scope"`
	Count  int    `json:"count"`
	Min    Number `json:"min,omitzero"`
	Max    Number `json:"max,omitzero"`
	// Percentiles are the 1st, 5th, 10th, 25th, 50th, 75th, 90th, 95th and 99th.
	Percentiles []Percentile `json:"percentiles"`
	// Histogram is in ascending order of score. All buckets except the last have the same width.
	Histogram []Bucket `json:"histogram"`
}

// Percentile is the lowest score that at least Percent of the entries do not exceed.
type Percentile struct {
	Percent int    `json:"percent"`
	Score   Number `json:"score"`
}

// Bucket is the number of scores from Min to Max, inclusive.
type Bucket struct {
	Min   Number `json:"min"`
	Max   Number `json:"max"`
	Count int    `json:"count"`
}
