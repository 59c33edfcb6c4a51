package resilconnect_test

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/resilgen/resilgen/runtime/resilconnect"
)

func TestCopyKeepsAClientsAdditionsOffTheNextAttempt(t *testing.T) {
	echoTags := connect.NewUnaryHandler(textProcedure, func(_ context.Context, req *connect.Request[text]) (*connect.Response[text], error) {
		return connect.NewResponse(&text{Value: strings.Join(req.Header().Values("Tag"), " ")}), nil
	})
	client := textClient(t, echoTags, connect.WithInterceptors(connect.UnaryInterceptorFunc(func(next connect.UnaryFunc) connect.UnaryFunc {
		return func(ctx context.Context, req connect.AnyRequest) (connect.AnyResponse, error) {
			req.Header().Add("Tag", "added")
			return next(ctx, req)
		}
	})))
	req := connect.NewRequest(&text{})
	req.Header().Set("Tag", "own")
	for i, attempt := range []struct {
		req  *connect.Request[text]
		want string
	}{
		{resilconnect.Copy(req), "own added"},
		{resilconnect.Copy(req), "own added"},
		{req, "own added"},
		{req, "own added added"}, // what Copy is for
	} {
		res, err := client.CallUnary(t.Context(), attempt.req)
		if err != nil {
			t.Fatal(err)
		}
		if got := res.Msg.GetValue(); got != attempt.want {
			t.Errorf("attempt %d sent %q, want %q", i+1, got, attempt.want)
		}
	}
}

func TestCloneIsUntouchedByTheCaller(t *testing.T) {
	req := connect.NewRequest(&text{Value: "before"})
	req.Header().Set("Tag", "before")
	clone := resilconnect.Clone(req)
	req.Msg.Value, req.Header()["Tag"][0] = "after", "after"
	if clone.Msg.GetValue() != "before" || !maps.EqualFunc(clone.Header(), http.Header{"Tag": {"before"}}, slices.Equal) {
		t.Errorf("the clone has %v and %v", clone.Msg, clone.Header())
	}
}

func TestCloneKeepsWhatIsNil(t *testing.T) {
	if clone := resilconnect.Clone[text](nil); clone != nil {
		t.Errorf("a nil request became %v", clone)
	}
	if clone := resilconnect.Clone(connect.NewRequest[text](nil)); clone.Msg != nil {
		t.Errorf("a nil message became %v", clone.Msg)
	}
}
