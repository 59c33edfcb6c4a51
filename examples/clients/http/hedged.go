package httpclient

import "net/http"

// HedgedDoer sends a second request when the first response is slow to come.
type HedgedDoer interface {
	//resil:timeout 10s covers=all detach
	//resil:pool size=50
	//resil:hedge 20ms
	//resil:idempotent
	Do(req *http.Request) (*http.Response, error)
}
