//go:build go1.26

package resilstatus_test

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/resilgen/resilgen/runtime/resil"
	"github.com/resilgen/resilgen/runtime/resilimpl"
	"github.com/resilgen/resilgen/runtime/resilstatus"
)

func TestRequests(t *testing.T) {
	s := newScene()
	_ = resilimpl.Do(t.Context(), s.client(markupName, "timeout 1m"), resilimpl.Succeed)
	reg := s.reg
	for _, tt := range []struct {
		method, target, accept string
		status                 int
		contentType            string
	}{
		{"GET", "/", "text/html,application/json;q=0.1", 200, "text/html"},
		{"HEAD", "/any/where", "", 200, "text/html"},
		{"GET", "/any/where?format=json", "", 200, "application/json"},
		{"GET", "/", "application/json", 200, "application/json"},
		{"POST", "/?format=json", "", 405, "text/plain"},
	} {
		request, response := httptest.NewRequest(tt.method, tt.target, nil), httptest.NewRecorder()
		request.Header.Set("Accept", tt.accept)
		resilstatus.Handler(reg).ServeHTTP(response, request)
		if got := response.Header().Get("Content-Type"); response.Code != tt.status || !strings.HasPrefix(got, tt.contentType) {
			t.Errorf("%+v: got %d, %s", tt, response.Code, got)
		}
		if strings.Contains(response.Body.String(), "<b id") {
			t.Errorf("%+v: a name is not escaped", tt)
		}
		if tt.contentType == "application/json" {
			var s resil.Snapshot
			if err := json.Unmarshal(response.Body.Bytes(), &s); err != nil || s.Methods[0].Client != markupName || s.Methods[0].Calls != 1 {
				t.Errorf("%+v: %v in %s", tt, err, response.Body)
			}
		}
	}
}
