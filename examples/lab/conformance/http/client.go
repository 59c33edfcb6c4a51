package httpclient

import (
	"io"
	"net/http"
	"net/url"
)

//go:generate go tool resilgen

// Client is the methods of http.Client that are called through a wrapper.
//
//resil:client name=httpclient.http.Client
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:method Do breaker per=req.URL.Host // one host's outage must not cost the others a call
//resil:method Get,Head,Post,PostForm breaker per=url.Host // one host's outage must not cost the others a call
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type Client interface {
	CloseIdleConnections()
	//resil:timeout covers=open // limits getting the result, not reading it
	Do(req *http.Request) (*http.Response, error)
	//resil:timeout off // it has no context to carry a deadline
	Get(url string) (*http.Response, error)
	//resil:timeout off // it has no context to carry a deadline
	Head(url string) (*http.Response, error)
	//resil:timeout off // it has no context to carry a deadline
	Post(url string, contentType string, body io.Reader) (*http.Response, error)
	//resil:timeout off // it has no context to carry a deadline
	PostForm(url string, data url.Values) (*http.Response, error)
}

var _ Client = (*http.Client)(nil)
