// Package openaiclient is openai-go, as resilgen init wraps it.
package openaiclient
