package openaiclient

import (
	"context"

	openai "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/pagination"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

//go:generate go tool resilgen

// ChatCompletionService is the methods of openai.ChatCompletionService that are called through a wrapper.
//
//resil:client name=openai.ChatCompletionService
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type ChatCompletionService interface {
	Delete(ctx context.Context, completionID string, opts ...option.RequestOption) (*openai.ChatCompletionDeleted, error)
	Get(ctx context.Context, completionID string, opts ...option.RequestOption) (*openai.ChatCompletion, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	List(ctx context.Context, query openai.ChatCompletionListParams, opts ...option.RequestOption) (*pagination.CursorPage[openai.ChatCompletion], error)
	//resil:timeout covers=open // limits getting the result, not reading it
	ListAutoPaging(ctx context.Context, query openai.ChatCompletionListParams, opts ...option.RequestOption) *pagination.CursorPageAutoPager[openai.ChatCompletion]
	//resil:timeout 10m // a model may think for minutes
	New(ctx context.Context, body openai.ChatCompletionNewParams, opts ...option.RequestOption) (*openai.ChatCompletion, error)
	//resil:timeout 10m covers=open // a model may think for minutes
	NewStreaming(ctx context.Context, body openai.ChatCompletionNewParams, opts ...option.RequestOption) *ssestream.Stream[openai.ChatCompletionChunk]
	Update(ctx context.Context, completionID string, body openai.ChatCompletionUpdateParams, opts ...option.RequestOption) (*openai.ChatCompletion, error)
}

var _ ChatCompletionService = (*openai.ChatCompletionService)(nil)
