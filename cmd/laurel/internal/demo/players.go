package demo

import (
	"math/rand/v2"
	"strings"
)

type player struct {
	member, name, country string
	// skill and practice are from 0 to 1.
	skill, practice float64
}

// topPlayers have the highest skill, so that the first page shows several writing systems.
var topPlayers = []player{
	{member: "闪电猫", country: "cn"},
	{member: "さくら餅", country: "jp"},
	{member: "🦊 foxtrot", country: "us"},
	{member: "月光骑士", country: "cn"},
	{member: "ネオン侍", country: "jp"},
	{member: "crème_brûlée", country: "fr"},
	{member: "별똥별", country: "kr"},
	{member: "rocket🚀", country: "br"},
}

var (
	adjectives = strings.Fields("neon pixel turbo quiet lucky cosmic rusty velvet frosty sleepy atomic paper amber brisk dizzy feral gentle hollow indigo jolly")
	animals    = strings.Fields("otter moth badger heron gecko yak lynx newt magpie squid panda wasp crane dingo eel finch ibis koala raven tapir")
	countries  = []string{"br", "cn", "de", "fr", "jp", "kr", "us"}
)

func newPlayers(random *rand.Rand) (players []*player) {
	for _, topPlayer := range topPlayers {
		topPlayer.name, topPlayer.skill = topPlayer.member, 0.88+0.05*random.Float64()
		players = append(players, &topPlayer)
	}
	for _, adjective := range adjectives {
		for _, animal := range animals {
			players = append(players, &player{
				member:  adjective + "_" + animal,
				name:    capitalize(adjective) + " " + capitalize(animal),
				country: pickUniform(random, countries),
				skill:   0.5 * (random.Float64() + random.Float64()),
			})
		}
	}
	rest := players[len(topPlayers):]
	random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return players
}

func capitalize(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func pickUniform[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

// pickSkewed returns a random item, with a bias toward the start of items.
func pickSkewed[T any](random *rand.Rand, items []T) T {
	return items[int(random.Float64()*random.Float64()*float64(len(items)))]
}
