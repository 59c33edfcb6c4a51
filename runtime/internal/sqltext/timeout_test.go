package sqltext

import (
	"testing"
	"time"
)

func TestTimeoutIn(t *testing.T) {
	for dataSource, want := range map[string]time.Duration{
		"postgres://app@db/shop?sslmode=disable":                       0,
		"postgres://app@db/shop?statement_timeout=60000&x=1":           time.Minute,
		"postgres://app@db/shop?options=-c%20statement_timeout%3D2min": 2 * time.Minute,
		"host=db statement_timeout='30s' connect_timeout=90":           30 * time.Second,
		"app@tcp(db)/shop?readTimeout=1m30s&max_execution_time=5000":   90 * time.Second,
	} {
		if got := TimeoutIn(dataSource); got != want {
			t.Errorf("%s: got %v, want %v", dataSource, got, want)
		}
	}
}
