package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// Bank is the service that this one depends on.
type Bank interface {
	Rate(ctx context.Context, currency string) (string, error)
	Buy(ctx context.Context, currency string) error
}

// StatusError is a reply other than 200.
type StatusError struct{ StatusCode int }

func (e *StatusError) Error() string { return fmt.Sprint("the bank answered ", e.StatusCode) }

type httpBank struct{ url string }

func (b httpBank) Rate(ctx context.Context, currency string) (string, error) {
	return b.send(ctx, http.MethodGet, "/rates/"+currency)
}

func (b httpBank) Buy(ctx context.Context, currency string) error {
	_, err := b.send(ctx, http.MethodPost, "/orders/"+currency)
	return err
}

func (b httpBank) send(ctx context.Context, method, path string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, b.url+path, nil)
	if err != nil {
		return "", err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return "", &StatusError{resp.StatusCode}
	}
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}
