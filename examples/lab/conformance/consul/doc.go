// Package consulclient is Consul's key-value client, as resilgen init wraps it.
//
//	kv.go: resilgen init github.com/hashicorp/consul/api.KV
package consulclient
