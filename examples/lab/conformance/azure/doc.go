// Package azureclient is one of the Azure SDK's clients, as resilgen init wraps it.
//
//	queueclient.go: resilgen init github.com/Azure/azure-sdk-for-go/sdk/storage/azqueue.QueueClient --methods DeleteMessage,EnqueueMessage,GetProperties,PeekMessages
package azureclient
