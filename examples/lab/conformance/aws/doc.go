// Package awsclient is the AWS SDK, as resilgen init wraps it.
//
//	client.go: resilgen init github.com/aws/aws-sdk-go-v2/service/s3.Client --methods GetObject,HeadObject,ListObjectVersions,PutObject
package awsclient
