package console_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/console"
	"github.com/laurel/laurel/console/internal/browser"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/internal/testutil"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/embedded"
	"github.com/laurel/laurel/webhook"
)

const (
	adminKey       = "the-admin-key+of/the-console-tests"
	browserTimeout = time.Minute
)

// The tests share one browser and run sequentially, because a background tab suspends its live updates.
var (
	stopBrowser = func() {}
	getBrowser  = sync.OnceValues(func() (context.Context, error) {
		ctx, stop, err := browser.Start(context.Background())
		if err == nil {
			stopBrowser = stop
		}
		return ctx, err
	})
)

func TestMain(m *testing.M) {
	m.Run()
	stopBrowser()
}

// testEnv is a server for one test. Each has its own origin, and so starts with empty browser storage.
type testEnv struct {
	t      *testing.T
	db     *laurel.DB
	server *httptest.Server
}

// testStartTime is mid-week and mid-month, so that no period ends during a test.
var testStartTime = time.Date(2026, 3, 18, 12, 0, 0, 0, time.UTC)

func newTestEnv(t *testing.T) *testEnv {
	return newTestEnvWithStore(t, testutil.Must(embedded.Open(t.TempDir())), nil)
}

func newTestEnvWithStore(t *testing.T, st store.Store, archive store.Archive) *testEnv {
	start := time.Now()
	clock := func() time.Time { return testStartTime.Add(time.Since(start)) }
	db := testutil.Must(laurel.Open(t.Context(), st, laurel.Config{Archive: archive, Now: clock, Webhooks: webhook.Sender{}}))
	api := testutil.Must(httpapi.New(db, httpapi.Config{AdminKeys: []string{adminKey}}))
	server := httptest.NewServer(console.Mount(api))
	t.Cleanup(func() {
		api.Drain()
		server.CloseClientConnections()
		server.Close()
		require.NoError(t, db.Close())
	})
	return &testEnv{t, db, server}
}

// createBoard creates a board and submits scores, which alternate between member and score.
func (env *testEnv) createBoard(name string, spec laurel.Spec, scores ...string) *laurel.Board {
	board := testutil.Must(env.db.EnsureBoard(env.t.Context(), name, spec))
	env.submitScores(board, scores...)
	return board
}

func (env *testEnv) submitScores(board *laurel.Board, scores ...string) {
	env.t.Helper()
	var batch []laurel.Submission
	for pair := range slices.Chunk(scores, 2) {
		batch = append(batch, laurel.Submission{Member: pair[0], Score: testutil.Must(laurel.ParseNumber(pair[1]))})
	}
	env.submitBatch(board, batch...)
}

func (env *testEnv) submitBatch(board *laurel.Board, batch ...laurel.Submission) {
	env.t.Helper()
	if len(batch) == 0 {
		return
	}
	for _, outcome := range testutil.Must(board.SubmitBatch(env.t.Context(), batch)) {
		require.NoError(env.t, outcome.Err)
	}
}

// browserTab drives one tab. Any error in its JavaScript console, such as a Content-Security-Policy violation, fails
// the test.
type browserTab struct {
	t   *testing.T
	ctx context.Context
}

// openTab opens url in a new tab. Console errors that contain one of expectedErrors do not fail the test.
func (env *testEnv) openTab(url string, expectedErrors ...string) *browserTab {
	t := env.t
	t.Helper()
	parent, err := getBrowser()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	ctx, closeTab := chromedp.NewContext(parent)
	messages := chromedp.Console(ctx)
	var consoleReader sync.WaitGroup
	consoleReader.Go(func() {
		for m, err := range messages {
			isExpected := slices.ContainsFunc(expectedErrors, func(part string) bool { return strings.Contains(m.Text, part) })
			if err == nil && (m.Type == chromedp.ConsoleError || m.IsException()) && !isExpected {
				t.Errorf("unexpected browser console error: %v (%s)", m, m.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		consoleReader.Wait()
	})
	tab := &browserTab{t, ctx}
	tab.setReducedMotion("reduce") // rendering animations uses a lot of CPU time
	tab.runActions(chromedp.EmulateViewport(1200, 700), chromedp.Navigate(url))
	return tab
}

// openSignedInTab opens the console through the sign-in link, and navigates to route.
func (env *testEnv) openSignedInTab(route string, expectedErrors ...string) *browserTab {
	env.t.Helper()
	tab := env.openTab(env.server.URL+"/#key="+adminKey, expectedErrors...)
	tab.waitForText("h1", "Boards")
	tab.navigateTo(route)
	return tab
}

// setReducedMotion emulates a value of the prefers-reduced-motion media feature.
func (tab *browserTab) setReducedMotion(motion string) {
	features := []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: motion}}
	testutil.Must(chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
}

func (tab *browserTab) runActions(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	require.NoError(tab.t, chromedp.Do(tab.ctx, actions...))
}

// formatScript replaces each %s in a JavaScript expression with the JSON literal of a value.
func formatScript(format string, values ...any) string {
	literals := make([]any, len(values))
	for i, v := range values {
		literals[i] = testutil.Must(json.Marshal(v))
	}
	return fmt.Sprintf(format, literals...)
}

func (tab *browserTab) evaluate(format string, values ...any) string {
	tab.t.Helper()
	text, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string]("(async () => String(await ("+formatScript(format, values...)+")))()", chromedp.EvalAwaitPromise))
	require.NoError(tab.t, err)
	return text
}

// waitUntil waits for a JavaScript expression to be true while no page is loading.
func (tab *browserTab) waitUntil(format string, values ...any) {
	tab.t.Helper()
	condition := formatScript(format, values...)
	pollScript := formatScript(`new Promise((resolve) => {
		const deadline = Date.now() + %s;
		const poll = () => (!document.querySelector(".app[aria-busy]") && (CONDITION) ? resolve(true) : Date.now() > deadline ? resolve(false) : setTimeout(poll, 10));
		poll();
	})`, browserTimeout.Milliseconds())
	satisfied, err := chromedp.Run(tab.ctx, chromedp.Evaluate[bool](strings.Replace(pollScript, "CONDITION", condition, 1), chromedp.EvalAwaitPromise))
	if err != nil || !satisfied { // not require, whose arguments would read the page text on every call
		tab.t.Fatalf("condition never became true (error: %v): %s\npage text:\n%s", err, condition, tab.evaluate("document.body.innerText"))
	}
}

// navigateTo changes the URL fragment, and returns once the console has started to render route.
func (tab *browserTab) navigateTo(route string) {
	tab.t.Helper()
	tab.evaluate(`new Promise((resolve) => {
		if (location.hash === %[1]s) return resolve();
		addEventListener("hashchange", resolve, { once: true });
		location.hash = %[1]s;
	})`, "#/"+route)
}

// waitForText waits for a visible element that matches selector and contains text.
func (tab *browserTab) waitForText(selector, text string) {
	tab.t.Helper()
	tab.waitUntil(`[...document.querySelectorAll(%s)].some((e) => e.checkVisibility() && e.textContent.includes(%s))`, selector, text)
}

// waitForMembers waits for the table to list exactly members, in order.
func (tab *browserTab) waitForMembers(members ...string) {
	tab.t.Helper()
	tab.waitUntil(`[...document.querySelectorAll("[data-member]")].map((row) => row.dataset.member).join() === %s`, strings.Join(members, ","))
}

// buildControlQuery returns a JavaScript expression for the first visible, enabled control that satisfies predicate. If
// a dialog is open, it searches only the dialog.
func buildControlQuery(predicate string) string {
	return `[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("a, button, label, input, select, textarea")]
		.find((e) => e.checkVisibility() && !e.disabled && !e.ariaBusy && ` + predicate + `)`
}

// clickControl clicks the control with the given label.
func (tab *browserTab) clickControl(label string) {
	tab.t.Helper()
	tab.waitUntil(`((e) => e && (e.click(), true))(`+buildControlQuery(`[e.ariaLabel, e.textContent, e.querySelector("b")?.textContent].includes(%s)`)+`)`, label)
}

// fillField replaces the text of the field with the given name or id.
func (tab *browserTab) fillField(name, text string) {
	tab.t.Helper()
	tab.waitUntil(`((e) => e && (e.focus(), e.select(), true))(`+buildControlQuery(`[e.name, e.id].includes(%s)`)+`)`, name)
	_, err := chromedp.Call(tab.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(tab.t, err)
}

// submitField fills a field and presses Enter.
func (tab *browserTab) submitField(name, text string) {
	tab.t.Helper()
	tab.fillField(name, text)
	tab.runActions(chromedp.KeyEvent("\r"))
}

func (tab *browserTab) selectOption(name, value string) {
	tab.t.Helper()
	tab.waitUntil(`((e) => e && (e.value = %s, e.dispatchEvent(new Event("change", { bubbles: true }))))(`+buildControlQuery(`e.name === %s`)+`)`, value, name)
}

func (tab *browserTab) dropFile(name, content string) {
	tab.t.Helper()
	tab.waitForText(".drop-zone", "CSV")
	tab.evaluate(`(() => {
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%s], %s));
		document.querySelector(".drop-zone").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
	})()`, content, name)
}
