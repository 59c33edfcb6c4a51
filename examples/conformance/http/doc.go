// Package httpclient is net/http, as resilgen init wraps it.
package httpclient
