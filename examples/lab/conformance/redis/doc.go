// Package redisclient is go-redis, as resilgen init wraps it.
//
//	cmdable.go: resilgen init github.com/redis/go-redis/v9.Client --name Cmdable --methods BLPop,Eval,EvalSha,Get,Incr,LRange,Pipeline,Pipelined,Process,RPush,Scan,Set,XGroupCreateMkStream,XRead
package redisclient
