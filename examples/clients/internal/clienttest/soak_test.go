package clienttest

import (
	"context"
	"testing"
	"time"
)

func TestParentCountsItsChildren(t *testing.T) {
	ctx := newParent()
	_, cancel := context.WithCancel(ctx)
	_, stop := context.WithTimeout(ctx, time.Hour)
	if n := ctx.children.Load(); n != 2 {
		t.Errorf("%d children, want 2", n)
	}
	cancel()
	stop()
	if n := ctx.children.Load(); n != 0 {
		t.Errorf("%d children after both have ended", n)
	}
}
