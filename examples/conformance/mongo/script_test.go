package mongoclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/resilgen/resilgen/examples/internal/servers"

	"github.com/resilgen/resilgen/examples/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

type database struct {
	notes Collection
	files GridFSBucket
}

type note struct {
	ID   any `bson:"_id,omitempty"`
	Text string
}

func Test(t *testing.T) {
	suite.Run(t, suite.Script[database]{
		Serve: func(t *testing.T) string { return servers.MongoDB(t).Addr },
		Dial: func(t *testing.T, addr string) database {
			client := suite.Must(mongo.Connect(options.Client().ApplyURI("mongodb://" + addr + "/?directConnection=true&retryReads=false&retryWrites=false")))
			t.Cleanup(func() {
				// It tells the server of its sessions, if that is there.
				ctx, cancel := context.WithTimeout(context.Background(), time.Second)
				defer cancel()
				_ = client.Disconnect(ctx)
			})
			db := client.Database("test")
			return database{db.Collection("notes"), db.GridFSBucket()}
		},
		Wrap: func(reg *resil.Registry, plain database) database {
			return database{suite.Must(NewResilientCollection(reg, plain.notes)), suite.Must(NewResilientGridFSBucket(reg, plain.files))}
		},
		Work: work,
		Held: held,
		Write: func(ctx context.Context, db database, text string) error {
			return suite.Err(db.notes.InsertOne(ctx, note{Text: text}))
		},
		Read: func(ctx context.Context, db database) error {
			return db.notes.FindOne(ctx, bson.M{"_id": 1}).Decode(new(note))
		},
	})
}

func held(ctx context.Context, db database) (texts []string) {
	var notes []note
	suite.Check(suite.Must(db.notes.Find(ctx, bson.M{}, options.Find().SetBatchSize(50))).All(ctx, &notes))
	for _, n := range notes {
		texts = append(texts, n.Text)
	}
	return texts
}

func work(ctx context.Context, db database, log *suite.Log) {
	var notes []note
	for i := range 500 {
		notes = append(notes, note{i + 1, fmt.Sprint("note", i)})
	}
	log.OK("InsertMany", suite.Err(db.notes.InsertMany(ctx, notes)))
	log.Answer("a duplicate", suite.Err(db.notes.InsertOne(ctx, notes[0])))
	var one note
	log.OK("FindOne", db.notes.FindOne(ctx, bson.M{"_id": 2}).Decode(&one), &one)
	log.OK("FindOneAndUpdate", db.notes.FindOneAndUpdate(ctx, bson.M{"_id": 3}, bson.M{"$set": bson.M{"text": "changed"}}).Decode(&one), &one)
	log.Answer("no document", db.notes.FindOne(ctx, bson.M{"_id": 0}).Decode(&one))
	log.Note("Find", len(held(ctx, db)))

	upload, err := db.files.OpenUploadStream(ctx, "large")
	log.OK("OpenUploadStream", err)
	log.OK("the upload", errors.Join(suite.Err(upload.Write(make([]byte, 20<<20))), upload.Close()))
	download, err := db.files.OpenDownloadStreamByName(ctx, "large")
	log.OK("OpenDownloadStreamByName", err)
	size, err := io.Copy(io.Discard, download)
	log.OK("the download", errors.Join(err, download.Close()), size)
	log.Answer("no file", suite.Err(db.files.OpenDownloadStreamByName(ctx, "missing")))
}
