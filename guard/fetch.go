package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	fetchLimit    = 2 * time.Minute
	deliveryLimit = 10 * time.Second
	mostRedirects = 10
	// largestFetch bounds a file that a caller names by URL.
	largestFetch = 100 << 20
)

// client makes requests on callers' behalf, each connection and redirect through the policy.
func (p *Policy) client() *http.Client {
	return &http.Client{Timeout: fetchLimit, CheckRedirect: checkRedirect, Transport: &http.Transport{DialContext: p.DialContext, DisableKeepAlives: true}}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer") // the first URL may hold a token, and so may a webhook's headers
	if Origin(next.URL) != Origin(earlier[0].URL) {
		maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return name != "Content-Type" })
	}
	switch {
	case next.Method != earlier[0].Method:
		return http.ErrUseLastResponse // a delivery that has lost its body is none
	case len(earlier) > mostRedirects:
		return fmt.Errorf("it redirects more than %d times", mostRedirects)
	}
	return nil
}

// Fetch gets what a caller's URL holds.
func (p *Policy) Fetch(ctx context.Context, address string) ([]byte, error) {
	u, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := p.client().Do(request)
	if err != nil {
		// The URL, which the error would repeat, may hold a token.
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", u.Host, response.Status)
	}
	var data []byte
	if response.ContentLength <= largestFetch {
		data, err = io.ReadAll(io.LimitReader(response.Body, largestFetch+1))
	}
	if max(response.ContentLength, int64(len(data))) > largestFetch {
		return nil, fmt.Errorf("it is larger than %d MB", largestFetch>>20)
	}
	return data, err
}

// Deliver posts a value as JSON to a caller's webhook, and tries again a few times if the receiver is down.
func (p *Policy) Deliver(ctx context.Context, address string, value any, header http.Header) error {
	u, err := ParseURL(address)
	if err != nil {
		return err
	}
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = backoff.Retry(ctx, func() (none struct{}, err error) {
		ctx, cancel := context.WithTimeout(ctx, deliveryLimit)
		defer cancel()
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(body)) // the URL has been parsed
		maps.Copy(request.Header, header)
		request.Header.Set("Content-Type", "application/json")
		response, err := p.client().Do(request)
		if errors.As(err, new(*RefusedError)) {
			return none, backoff.Permanent(errors.Unwrap(err))
		} else if err != nil {
			return none, errors.Unwrap(err)
		}
		response.Body.Close()
		if err = fmt.Errorf("%s answered %s", u.Host, response.Status); response.StatusCode < 300 {
			return none, nil
		} else if response.StatusCode < 500 && response.StatusCode != http.StatusTooManyRequests {
			return none, backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithMaxTries(5))
	return backoff.LastError(err)
}
