package sqltext

import (
	"regexp"
	"strings"
	"time"
	"unicode"
)

// timeoutSetting finds PostgreSQL's and MySQL's limits on a statement, and the MySQL driver's on a read. In a URL, = may be escaped.
var timeoutSetting = regexp.MustCompile(`(?:statement_timeout|max_execution_time|readTimeout) *(?:=|%3[dD]) *'?([0-9][0-9a-z.]*)`)

// TimeoutIn returns the longest limit that a data source sets on a statement, or zero if it sets none.
func TimeoutIn(dataSource string) (longest time.Duration) {
	for _, match := range timeoutSetting.FindAllStringSubmatch(dataSource, -1) {
		longest = max(longest, Duration(match[1]))
	}
	return longest
}

// Duration reads a server's setting, which is in milliseconds unless it has a unit. It is zero if there is none.
func Duration(setting string) time.Duration {
	setting = strings.NewReplacer(" ", "", "min", "m").Replace(setting)
	if !strings.ContainsFunc(setting, unicode.IsLetter) {
		setting += "ms"
	}
	d, _ := time.ParseDuration(setting) // the server reports a wrong one
	return d
}
