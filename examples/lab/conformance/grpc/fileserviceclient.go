package grpcclient

import (
	"github.com/resilgen/resilgen/examples/clients/filesv1"
)

//go:generate go tool resilgen

// FileServiceClient gives filesv1.FileServiceClient its policies.
//
//resil:client name=files.v1.FileService
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect codes.NotFound // and the library's other answers, which resilgen explain lists
//resil:method Download,Echo,Upload timeout covers=open // limits getting the result, not reading it
type FileServiceClient interface {
	filesv1.FileServiceClient
}
