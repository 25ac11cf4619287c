package console_test

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
)

func TestRankingTab_UpdatesLiveAndReconnects(t *testing.T) {
	env := newTestEnv(t)
	board := env.createBoard("points", laurel.Spec{}, "ada", "30", "kit", "20", "lee", "10")
	tab := env.openSignedInTab("boards/points", "ERR_")
	tab.setReducedMotion("no-preference")
	tab.waitForText(".live", "Live")
	tab.waitForMembers("ada", "kit", "lee")
	tab.evaluate(`(() => {
		const { animate } = Element.prototype;
		window.moveCount = 0;
		Element.prototype.animate = function (frames, options) { moveCount += options.id === "row-move"; return animate.call(this, frames, options); };
		document.querySelector("[data-member=lee] a").focus();
	})()`)

	env.submitScores(board, "lee", "40")
	tab.waitForMembers("lee", "ada", "kit")
	tab.waitUntil(`moveCount === 3 && document.activeElement.matches("[data-member=lee] a")`)

	tab.setReducedMotion("reduce")
	env.server.CloseClientConnections()
	env.submitScores(board, "kit", "50")
	tab.waitForMembers("kit", "lee", "ada")
	tab.waitUntil("moveCount === 3")
}

func TestRankingTab_PaginatesAndLooksUpMembers(t *testing.T) {
	env := newTestEnv(t)
	var scores []string
	for rank := 1; rank <= 2000; rank++ {
		scores = append(scores, fmt.Sprint("m", rank), strconv.Itoa(-rank))
	}
	env.createBoard("points", laurel.Spec{}, scores...)
	tab := env.openSignedInTab("boards/points", "404")
	waitForFirstMember := func(member string) {
		t.Helper()
		tab.waitUntil(`document.querySelector("[data-member]")?.dataset.member === %s`, member)
	}
	tab.clickControl("Next page")
	waitForFirstMember("m26")
	tab.clickControl("Last page")
	waitForFirstMember("m1976")
	tab.clickControl("Previous page")
	waitForFirstMember("m1951")
	tab.submitField("position", "1,200")
	waitForFirstMember("m1200")
	tab.submitField("member", "m700")
	tab.waitForText("tr[aria-current]", "m700")
	tab.waitUntil(`document.activeElement.id === "member"`)
	tab.submitField("member", "nobody")
	tab.waitForText(".notice", "“nobody” has no entry")
	waitForFirstMember("m1")
}

func TestPickers_SelectPeriodAndScopeAndHistoryIsPlotted(t *testing.T) {
	env := newTestEnv(t)
	board := env.createBoard("points", laurel.Spec{Periods: []string{"week", "all"}}, "ada", "5")
	lastWeek := testStartTime.AddDate(0, 0, -7)
	env.submitBatch(board,
		laurel.Submission{Member: "kit", Score: laurel.Int(9), Time: lastWeek, Backfill: true},
		laurel.Submission{Member: "ada", Score: laurel.Int(1), Time: lastWeek, Backfill: true},
		laurel.Submission{Member: "lee", Score: laurel.Int(2), Scopes: []string{"jp"}})
	tab := env.openSignedInTab("boards/points")
	tab.waitForMembers("ada", "lee")
	tab.clickControl("Earlier period")
	tab.waitForText(".period", "2026-W11")
	tab.waitForMembers("kit", "ada")
	tab.waitForText(".countdown", "Closed")
	tab.clickControl("All time")
	tab.waitForMembers("kit", "ada", "lee")
	tab.selectOption("scope", "jp")
	tab.waitForMembers("lee")

	// The plot must be drawn even if it is created several frames before its page is mounted.
	tab.evaluate(`window.fetch = ((original) => async (url, options) => {
		for (let i = 0; i < 20 && url.pathname.endsWith("/reviews"); i++) await new Promise(requestAnimationFrame);
		return original(url, options);
	})(fetch)`)
	tab.navigateTo("boards/points/member?id=ada")
	tab.waitUntil(`document.querySelectorAll("svg[aria-label='Rank in 2 periods: best 1, worst 2, latest 1'] circle").length === 2`)
}

func TestCountdown_ShowsTimeUntilReset(t *testing.T) {
	env := newTestEnv(t)
	env.createBoard("points", laurel.Spec{Periods: []string{"week"}}, "ada", "5")
	tab := env.openSignedInTab("")
	tab.evaluate("Date.now = ((original, offset) => () => original() + offset)(Date.now, %s - Date.now())", testStartTime.AddDate(0, 0, 1).UnixMilli()+30*60_000)
	tab.clickControl("points")
	tab.waitForText(".card-bar .countdown", "Resets in 3d 11h")
}

func TestHistogram_MarksTierCutoffs(t *testing.T) {
	env := newTestEnv(t)
	tiers := []laurel.Tier{{Name: "gold", Top: 2}, {Name: "silver", TopPercent: laurel.Int(40)}, {Name: "bronze", Score: laurel.Int(2)}}
	scores := []string{"a", "9", "b", "9", "c", "9", "d", "7.5", "e", "5", "f", "1"}
	tab := env.openSignedInTab("")
	for ranks, expected := range map[laurel.Ranks]string{laurel.Shared: "gold 9.0,silver 9.0,bronze 2.0", laurel.Dense: "gold 7.5,silver 5.0,bronze 2.0"} {
		env.createBoard(string(ranks), laurel.Spec{Ranks: ranks, Decimals: 1, Tiers: tiers}, scores...)
		tab.navigateTo("boards/" + string(ranks))
		tab.waitUntil(`[...document.querySelectorAll(".plot .marker text")].map((e) => e.textContent).join() === %s`, expected)
	}
}

func TestLeagueTab_ShowsMemberGroup(t *testing.T) {
	env := newTestEnv(t)
	board := env.createBoard("quests", laurel.Spec{Periods: []string{"week"}, League: &laurel.League{Divisions: []string{"low", "high"}, Size: 2, Promote: 1}})
	for i, member := range []string{"ada", "kit", "lee"} {
		env.submitScores(board, member, strconv.Itoa(9-i))
	}
	tab := env.openSignedInTab("boards/quests")
	tab.clickControl("League")
	tab.waitForMembers("ada", "kit")
	tab.waitForText("[data-member=ada]", "Promotion")
	tab.submitField("member", "lee")
	tab.waitForText("h2", "Low, group 2")
	tab.waitForMembers("lee")
}

func TestLargeScores_AreNeverRounded(t *testing.T) {
	env := newTestEnv(t)
	board := env.createBoard("big", laurel.Spec{Guards: &laurel.Guards{Min: laurel.Int(-9007199254740993)}}, "ada", "9007199254740993")
	tab := env.openSignedInTab("boards/big")
	tab.clickControl("Submit a score")
	tab.fillField("member", "kit")
	tab.submitField("score", "9223372036854775807")
	tab.waitForText("[data-member=kit] .score", "9,223,372,036,854,775,807")
	tab.waitForText("[data-member=ada] .score", "9,007,199,254,740,993")
	tab.waitForText(".plot", "9,007,199,254,740,993")

	tab.clickControl("Settings")
	tab.clickControl("Save")
	tab.waitForText(".toasts", "Saved")
	require.Equal(t, "-9007199254740993", testutil.Must(board.Info(t.Context())).Spec.Guards.Min.String())
}

func TestUserInput_IsNeverRenderedAsMarkup(t *testing.T) {
	const markup = `<script>alert(1)</script><img src=x onerror=alert(2)> /?#&%`
	referrers := make(chan string, 16)
	avatarServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		referrers <- r.Referer()
		w.Header().Set("Content-Type", "image/svg+xml")
		_, _ = w.Write([]byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`))
	}))
	defer avatarServer.Close()
	env := newTestEnv(t)
	board := env.createBoard("points", laurel.Spec{Public: true, PublicFields: []string{"name", "avatar"}}, "ada", "2", "kit", "1")
	encodeObject := func(fields map[string]string) []byte { return testutil.Must(json.Marshal(fields)) }
	env.submitBatch(board, laurel.Submission{Member: markup, Score: laurel.Int(3), Scopes: []string{markup}, Data: encodeObject(map[string]string{"note": markup})})
	require.NoError(t, env.db.SetProfile(t.Context(), "ada", encodeObject(map[string]string{"name": "<b>Ada</b>", "avatar": "javascript:alert(3)"})))
	require.NoError(t, env.db.SetProfile(t.Context(), "kit", encodeObject(map[string]string{"avatar": avatarServer.URL})))

	tab := env.openSignedInTab("boards/points")
	waitForEscapedText := func() {
		t.Helper()
		tab.waitForText(".member-label", markup)
		tab.waitForText(".member-label", "<b>Ada</b>")
		tab.waitUntil(`[...document.querySelectorAll("body script, body img")].map((e) => e.naturalWidth > 0 && e.src).join() === %s`, avatarServer.URL+"/")
	}
	waitForEscapedText()
	require.Empty(t, <-referrers, "the avatar request must have no Referer")
	tab.clickControl(markup)
	tab.waitForText(".member-header h2", markup)
	tab.waitForText("pre", markup)
	tab.runActions(chromedp.Navigate(env.server.URL + "/embed/points"))
	waitForEscapedText()
}

func TestPages_DoNotOverflowMobileViewport(t *testing.T) {
	env := newTestEnv(t)
	const longName = "a-name-that-goes-on-and-on-and-on-and-on-and-on-and-on-and-on"
	env.createBoard(longName, laurel.Spec{Periods: []string{"day", "week", "month", "year", "all"}, Public: true, Guards: &laurel.Guards{Min: laurel.Int(0)}},
		longName, "9223372036854775807", "kit", "1", longName, "-1")
	tab := env.openSignedInTab("")
	tab.runActions(chromedp.EmulateViewport(360, 740))
	board := "boards/" + longName
	for _, page := range []string{
		"", "new", "import", "keys", "webhooks", "health",
		board, board + "/member?id=" + longName, board + "/reviews", board + "/bans", board + "/share", board + "/settings",
	} {
		tab.navigateTo(page)
		tab.waitUntil(`document.querySelector("h1") && !document.body.textContent.includes("cannot be shown")`)
		overflow := tab.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
		require.Equal(t, "0", overflow, "horizontal overflow of #/%s, in pixels", page)
	}
}
