// Package awsclient is the AWS SDK, as resilgen init wraps it.
package awsclient
