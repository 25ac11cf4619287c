package demo

import (
	"github.com/laurel/laurel"
)

// demoBoard is a board's spec and the generator of its submits.
type demoBoard struct {
	name, description string
	spec              laurel.Spec
	generateRound     func(*Simulation) []laurel.Submission
	// historyRounds is the number of rounds in the history. roundProbability is the probability of a new round on
	// each tick.
	historyRounds    int
	roundProbability float64
}

var demoBoards = []demoBoard{
	{
		name: guardedBoard, description: "weekly and all-time high scores, by country; public, with tiers and a cheater in review",
		spec: laurel.Spec{
			Periods: []string{"week", "all"},
			Tiers:   []laurel.Tier{{Name: "gold", Top: 5}, {Name: "silver", TopPercent: laurel.Int(10)}, {Name: "bronze", TopPercent: laurel.Int(35)}},
			Guards:  &laurel.Guards{Max: laurel.Int(1_000_000)},
			Public:  true, PublicFields: []string{"name", "avatar"},
		},
		generateRound: (*Simulation).generateArcadeRound, historyRounds: 6000, roundProbability: 1,
	},
	{
		name: "quests", description: "weekly experience, in groups that promote and demote",
		spec: laurel.Spec{
			Op: laurel.Add, Periods: []string{"week"},
			League: &laurel.League{Divisions: []string{"sprout", "sapling", "grove", "laureate"}, Size: 15, Promote: 3, Demote: 3},
		},
		generateRound: (*Simulation).generateQuest, historyRounds: 2400, roundProbability: 1,
	},
	{
		name: "laps", description: "fastest laps, to the millisecond",
		spec:          laurel.Spec{Order: laurel.Asc, Decimals: 3},
		generateRound: (*Simulation).generateLap, historyRounds: 500, roundProbability: 0.5,
	},
	{
		name: "league", description: "a table by points, goal difference and goals",
		spec:          laurel.Spec{Op: laurel.Add, Columns: []laurel.Column{{Name: "points"}, {Name: "difference"}, {Name: "goals"}}},
		generateRound: (*Simulation).generateMatch, historyRounds: 100, roundProbability: 0.05,
	},
	{
		name: "best-sellers", description: "monthly sales, by department",
		spec:          laurel.Spec{Op: laurel.Add, Decimals: 2, Periods: []string{"month", "year"}},
		generateRound: (*Simulation).generateSale, historyRounds: 1000, roundProbability: 1,
	},
}

func (sim *Simulation) generateArcadeRound() []laurel.Submission {
	p := pickSkewed(sim.random, sim.players)
	performance := 0.7 + 0.3*sim.random.Float64()
	if sim.live {
		// Each round improves slightly on the player's previous one. Otherwise a best-score board would soon stop
		// changing.
		p.practice += (1 - p.practice) * 0.03 * sim.random.Float64()
		performance = 1 + 0.7*p.practice
	}
	score := int64((0.1+p.skill)*performance*50_000) * 10
	return []laurel.Submission{{Member: p.member, Score: laurel.Int(score), Scopes: []string{p.country}}}
}

func (sim *Simulation) generateQuest() []laurel.Submission {
	p := pickUniform(sim.random, sim.players[:60])
	return []laurel.Submission{{Member: p.member, Score: laurel.Int(5 * (2 + sim.random.Int64N(10)))}}
}

func (sim *Simulation) generateLap() []laurel.Submission {
	p := pickSkewed(sim.random, sim.players)
	milliseconds := int64(88_000 - 7_000*p.skill + 2_500*sim.random.ExpFloat64())
	tyres := encodeObject("tyres", pickUniform(sim.random, []string{"soft", "medium", "hard"}))
	return []laurel.Submission{{Member: p.member, Score: laurel.Decimal(milliseconds, 3), Data: tyres}}
}

var teams = []string{
	"Harbour Otters", "北城飞龙", "Real Teapot", "海風ユナイテッド", "Dynamo Lighthouse", "Atlético Cactus 🌵",
	"Foghorn Rovers", "Sporting Walrus", "Inter Meadow", "Old Pier Athletic",
}

func (sim *Simulation) generateMatch() []laurel.Submission {
	teamOrder := sim.random.Perm(len(teams))
	goals := func(team int) int64 { return sim.random.Int64N(int64(5 - team/4)) }
	home, away := goals(teamOrder[0]), goals(teamOrder[1])
	return []laurel.Submission{newMatchResult(teams[teamOrder[0]], home, away), newMatchResult(teams[teamOrder[1]], away, home)}
}

func newMatchResult(team string, scored, conceded int64) laurel.Submission {
	var points int64
	if scored > conceded {
		points = 3
	} else if scored == conceded {
		points = 1
	}
	return laurel.Submission{Member: team, Values: map[string]laurel.Number{
		"points": laurel.Int(points), "difference": laurel.Int(scored - conceded), "goals": laurel.Int(scored),
	}}
}

var products = []struct {
	name, department string
	cents            int64
}{
	{"Trail shoes", "sport", 8900}, {"龙井茶", "food", 2450}, {"Desk lamp", "home", 3999}, {"抹茶セット", "food", 3200},
	{"Wool socks 🧦", "sport", 1250}, {"Cast-iron pan", "home", 4595}, {"Chilli oil", "food", 799}, {"Yoga mat", "sport", 2900},
	{"Linen sheets", "home", 11900}, {"Rye crackers", "food", 349}, {"Head torch", "sport", 2199}, {"Teapot", "home", 2750},
}

func (sim *Simulation) generateSale() []laurel.Submission {
	p := pickSkewed(sim.random, products)
	total := laurel.Decimal(p.cents*(1+sim.random.Int64N(3)), 2)
	return []laurel.Submission{{Member: p.name, Score: total, Scopes: []string{p.department}}}
}
