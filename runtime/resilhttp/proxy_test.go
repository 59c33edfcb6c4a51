package resilhttp_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
)

func TestProxysRefusalOfATunnelHasItsStatus(t *testing.T) {
	for status, want := range map[int]int{500: 500, 502: 502, 503: 503, 504: 504, 403: 0} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String()})}}
		resp, err := client.Get("https://" + proxy.Listener.Addr().String())
		if err == nil {
			resp.Body.Close()
		}
		if resil.StatusCode(err) != want || resil.Transient(err) != (want > 500) {
			t.Errorf("%v has the status %d, want %d", err, resil.StatusCode(err), want)
		}
		proxy.Close()
	}
}
