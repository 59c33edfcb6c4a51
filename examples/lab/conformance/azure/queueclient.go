package azureclient

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue"
)

//go:generate go tool resilgen

// QueueClient is the methods of azqueue.QueueClient that are called through a wrapper.
//
//resil:client name=azqueue.QueueClient
//resil:timeout 60s // room for the library's own retries: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type QueueClient interface {
	DeleteMessage(ctx context.Context, messageID string, popReceipt string, o *azqueue.DeleteMessageOptions) (azqueue.DeleteMessageResponse, error)
	EnqueueMessage(ctx context.Context, content string, o *azqueue.EnqueueMessageOptions) (azqueue.EnqueueMessagesResponse, error)
	GetProperties(ctx context.Context, options *azqueue.GetQueuePropertiesOptions) (azqueue.GetQueuePropertiesResponse, error)
	PeekMessages(ctx context.Context, o *azqueue.PeekMessagesOptions) (azqueue.PeekMessagesResponse, error)
}

var _ QueueClient = (*azqueue.QueueClient)(nil)
