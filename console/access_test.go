package console_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/internal/testutil/laureltest"
)

func TestSession_SurvivesReloadAndIsClearedBySignOut(t *testing.T) {
	env := newTestEnv(t)
	tab := env.openTab(env.server.URL, "401")
	tab.submitField("key", "not-the-key")
	tab.waitForText(".sign-in .error-message", "key")
	tab.submitField("key", adminKey)
	tab.waitForText(".empty-state", "No boards yet")
	tab.runActions(chromedp.Reload())
	tab.clickControl("Sign out")
	tab.waitForText("h1", "Sign in")
	tab.waitUntil("sessionStorage.length + localStorage.length === 0")
}

func TestSignInLink_LeavesNoKeyInAnyURL(t *testing.T) {
	env := newTestEnv(t)
	env.createBoard("points", laurel.Spec{}, "ada", "1")
	tab := env.openSignedInTab("boards/points")
	tab.waitForText(".live", "Live")
	tab.waitUntil(`[...navigation.entries().map((e) => e.url), ...performance.getEntriesByType("resource").map((e) => e.name)].every((url) => !url.includes("admin-key"))`)
}

func TestScopedKey_LimitsControlsAndEndsSessionWhenRevoked(t *testing.T) {
	env := newTestEnv(t)
	env.createBoard("points", laurel.Spec{}, "ada", "1")
	env.createBoard("other", laurel.Spec{})
	tab := env.openSignedInTab("keys", "401")
	tab.clickControl("New key")
	tab.fillField("name", "support")
	tab.submitField("boards", "points")
	tab.waitForText("dialog", "not shown again")
	key := tab.evaluate(`document.querySelector(".copyable code").textContent`)
	tab.clickControl("Done")
	tab.waitForText(".data-table", "support")

	tab.navigateTo("")
	tab.clickControl("Sign out")
	tab.submitField("key", key)
	tab.waitForText(".heading", "1 board")
	tab.clickControl("points")
	tab.waitForText(".live", "Live")
	tab.waitUntil(`!/Keys|Submit a score|Bans/.test(document.body.textContent)`)

	require.NoError(t, env.db.RevokeKey(t.Context(), laurel.AdminKeyID, testutil.Must(env.db.Keys(t.Context()))[0].ID))
	tab.waitForText(".sign-in .error-message", "no longer accepts that key")
}

func TestWebhooksPage_ChangesAppearInAuditTrail(t *testing.T) {
	env := newTestEnv(t)
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	tab := env.openSignedInTab("webhooks")
	tab.clickControl("New webhook")
	tab.submitField("url", receiver.URL)
	tab.waitForText("dialog", "whsec_")
	tab.clickControl("Done")
	tab.waitForText(".data-table", receiver.URL)
	tab.clickControl("Delete")
	tab.waitForText("dialog", "Delete this webhook?")
	tab.clickControl("Delete")
	tab.waitForText(".empty-state", "No webhooks yet")

	tab.clickControl("Health")
	tab.waitForText(".health-status", "Ready")
	tab.waitForText(".stat-list", "Live viewers")
	tab.waitForText(".data-table", "deleteWebhook")
}

func TestWebhooksPage_ResumesDisabledWebhook(t *testing.T) {
	env := newTestEnv(t)
	var requestCount atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requestCount.Add(1) == 1 {
			w.WriteHeader(http.StatusGone)
		}
	}))
	defer receiver.Close()
	laureltest.AddWebhook(t, env.db, laurel.WebhookSpec{URL: receiver.URL})
	laureltest.CloseScopes(t, env.createBoard("cup", laurel.Spec{}), 1)
	testutil.WaitUntil(t, "the webhook is disabled", func() bool { return testutil.Must(env.db.Webhooks(t.Context()))[0].Disabled })
	tab := env.openSignedInTab("webhooks")
	tab.waitForText(".data-table", "Disabled by HTTP 410")
	tab.clickControl("Resume")
	testutil.WaitUntil(t, "the event is sent again", func() bool { return requestCount.Load() == 2 })
}

func TestEmbedPage_ShowsOnlyPublicBoardsAndCanBeFramed(t *testing.T) {
	env := newTestEnv(t)
	board := env.createBoard("points", laurel.Spec{}, "ada", "2", "kit", "1")
	require.NoError(t, env.db.SetProfile(t.Context(), "ada", []byte(`{"name": "Ada L"}`)))

	// The tab has an admin key, which the embed page must not use.
	tab := env.openSignedInTab("boards/points/share", "401")
	tab.waitForText(".empty-state", "This board is private")
	tab.runActions(chromedp.Navigate(env.server.URL + "/embed/points"))
	tab.waitForText("main", "not public")

	tab.runActions(chromedp.Navigate(env.server.URL + "/#/boards/points/share"))
	tab.clickControl("Make it public")
	tab.clickControl("Make public")
	tab.clickControl("Transparent background")
	tab.waitForText(".copyable", "transparent=true")
	embedURL, iframeHTML := tab.evaluate(`document.querySelectorAll(".copyable code")[0].textContent`), tab.evaluate(`document.querySelectorAll(".copyable code")[1].textContent`)

	tab.runActions(chromedp.Navigate(embedURL))
	tab.waitForText(".member-label", "Ada L")
	tab.waitUntil(`getComputedStyle(document.documentElement).backgroundColor === "rgba(0, 0, 0, 0)"`)
	env.submitScores(board, "kit", "3")
	tab.waitForMembers("kit", "ada")

	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<!doctype html>" + iframeHTML)) }))
	defer host.Close()
	tab.runActions(chromedp.Navigate(host.URL))
	iframe := testutil.Must(chromedp.Run(tab.ctx, chromedp.Nodes(chromedp.CSS("iframe"))))[0]
	tab.runActions(chromedp.WaitVisible(chromedp.CSS(`[data-member="kit"][data-rank="1"]`), chromedp.FromNode(iframe)))
}
