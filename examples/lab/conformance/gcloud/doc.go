// Package gcloudclient is one of Google Cloud's clients, as resilgen init wraps it.
//
//	client.go: resilgen init cloud.google.com/go/secretmanager/apiv1.Client --methods AccessSecretVersion,AddSecretVersion,Close,ListSecretVersions
package gcloudclient
