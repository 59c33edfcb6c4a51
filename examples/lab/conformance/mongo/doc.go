// Package mongoclient is MongoDB's driver, as resilgen init wraps it.
//
//	collection.go: resilgen init go.mongodb.org/mongo-driver/v2/mongo.Collection
//	gridfsbucket.go: resilgen init go.mongodb.org/mongo-driver/v2/mongo.GridFSBucket
package mongoclient
