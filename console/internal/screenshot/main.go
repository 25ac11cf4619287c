// Command screenshot writes a PNG of the demo's arcade board to standard output. Its argument is the demo's sign-in
// URL.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/laurel/laurel/console/internal/browser"
)

// preparePageScript opens the board, waits until it is live and the plot matches the table, and then replaces the page
// with a static clone.
const preparePageScript = `(async () => {
	location.hash = "#/boards/arcade";
	const getScore = (rank) => document.querySelector(".flush [data-rank='" + rank + "'] .score")?.textContent;
	const isReady = () => document.querySelector(".live[data-state=Live]") &&
		[1, 5].every((rank) => document.querySelector(".plot")?.textContent.includes(getScore(rank)));
	while (!isReady()) await new Promise(requestAnimationFrame);
	document.body.replaceWith(document.body.cloneNode(true));
	return true;
})()`

func main() {
	if err := captureScreenshot(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func captureScreenshot(args []string) error {
	if len(args) != 1 {
		return errors.New("expected one argument: the sign-in URL that laurel demo prints")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	ctx, stop, err := browser.Start(ctx)
	if err != nil {
		return err
	}
	defer stop()
	err = chromedp.Do(ctx,
		chromedp.EmulateViewport(1280, 800, chromedp.EmulateScale(1.5)),
		chromedp.Navigate(args[0]),
		chromedp.WaitReady(chromedp.CSS(".sidebar")))
	if err != nil {
		return err
	}
	if _, err := chromedp.Run(ctx, chromedp.Evaluate[bool](preparePageScript, chromedp.EvalAwaitPromise)); err != nil {
		return err
	}
	png, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(png)
	return err
}
