// Package openaiclient is openai-go, as resilgen init wraps it.
//
//	chatcompletionservice.go: resilgen init github.com/openai/openai-go/v3.ChatCompletionService
package openaiclient
