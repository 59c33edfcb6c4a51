package shape

import "testing"

func TestWhatNamesSuggest(t *testing.T) {
	for _, c := range []struct {
		question string
		ask      func(string) bool
		yes, no  []string
	}{
		{"LooksLikeRead", LooksLikeRead, []string{"Get", "HGet", "BatchGetItem"}, []string{"GetOrCreate", "GetDel", "CheckOut", "Issue"}},
		{"LooksLikeRemoval", LooksLikeRemoval, []string{"Del", "RevokeRole"}, []string{"Deliver", "SetRole"}},
		{"LooksLikeWaiting", LooksLikeWaiting, []string{"Lock", "FetchMessage", "WaitForJob"}, []string{"Unlock", "Watchers", "Read"}},
		{"LooksLikeTakingNext", LooksLikeTakingNext, []string{"Recv", "NextWithContext"}, []string{"ReadFile"}},
		{"LooksLikeServing", LooksLikeServing, []string{"Run", "SubscribeTo"}, []string{"Server", "Unsubscribe"}},
		{"LooksLikeStarting", LooksLikeStarting, []string{"Start", "ListenAndServe"}, []string{"Restart", "List"}},
		{"LooksLikeBulkWork", LooksLikeBulkWork, []string{"Upload", "StartExport"}, []string{"GetExport", "Important"}},
		{"LooksLikeReadingToEOF", LooksLikeReadingToEOF, []string{"ReadAt", "RecvMsg"}, []string{"ReadConfig"}},
		{"looksPure", looksPure, []string{"Validate", "MarshalJSON"}, []string{"Visit", "UnmarshalJSON"}},
		{"LooksLikeAnswer", LooksLikeAnswer, []string{"ErrNotFound", "ErrCacheMiss"}, []string{"ErrHostNotFound", "ErrInvalidResponse", "ErrClosed"}},
		{"LooksLikeFailure", LooksLikeFailure, []string{"ErrRateLimited", "IsUnavailable"}, []string{"ErrSeatUnavailable", "ErrLockTimeout"}},
		{"IsFailureClass", IsFailureClass, []string{"IsInternal"}, []string{"IsNotFound"}},
		{"LooksLikeErrorPackage", LooksLikeErrorPackage, []string{"example.com/errdefs", "example.com/acme/sdk/apierrors"}, []string{"errors", "github.com/pkg/errors"}},
		{"IsVague", IsVague, []string{"client", "grpc"}, []string{"billing"}},
		{"SaysItTakesLong", SaysItTakesLong, []string{"this can take several minutes."}, []string{"it may take a key. keys last for hours."}},
	} {
		for _, name := range c.yes {
			if !c.ask(name) {
				t.Errorf("%s(%q) = false, want true", c.question, name)
			}
		}
		for _, name := range c.no {
			if c.ask(name) {
				t.Errorf("%s(%q) = true, want false", c.question, name)
			}
		}
	}
}

func TestWaitingPhrase(t *testing.T) {
	for doc, want := range map[string]string{
		"take blocks until a job is ready.":          "blocks until",
		"it does not retry, and waits for a change.": "waits for",
		"push does not wait for the job.":            "",
		"call waits for the reply.":                  "",
		"get returns a block.":                       "",
	} {
		got := WaitingPhrase(doc)
		if got != want {
			t.Errorf("WaitingPhrase(%q) = %q, want %q", doc, got, want)
		}
	}
}
