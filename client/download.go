package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// downloadFile copies the body of a GET response to w, in one attempt. description names the file in errors.
func (c *Client) downloadFile(ctx context.Context, w io.Writer, description, path string, query url.Values) error {
	request, err := c.newRequest(ctx, http.MethodGet, path, query, nil)
	if err != nil {
		return err
	}
	response, err := c.httpClient.Do(request)
	if err != nil {
		return wrapTransportError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return readErrorResponse(response)
	}
	if _, err := io.Copy(w, response.Body); err != nil {
		return fmt.Errorf("the %s was interrupted: %w", description, err)
	}
	return nil
}
