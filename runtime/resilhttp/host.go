package resilhttp

import "net/url"

// Host returns the host and port in a URL, for per=url.Host where the parameter is
// a string. URLs that do not parse, and so reach no server, share the empty one.
func Host(rawURL string) string {
	parsed, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return parsed.Host
}
