package mongoclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/resilgen/resilgen/examples/lab/servers"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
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
		Serve:      func(t *testing.T) string { return servers.MongoDB(t).Addr },
		Dial:       dial("&retryReads=false&retryWrites=false"),
		Defaults:   dial(""),
		OwnTimeout: suite.ShorterWins,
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
		Fault: suite.Fault{Request: "singleBatch"},
		Open: func(ctx context.Context, db database) func() error {
			cursor := suite.Must(db.notes.Find(ctx, bson.M{}, options.Find().SetBatchSize(1)))
			return func() error { return cursor.All(ctx, new([]bson.M)) }
		},
	})
}

func dial(query string) func(*testing.T, string, time.Duration) database {
	return func(t *testing.T, addr string, own time.Duration) database {
		settings := options.Client().ApplyURI("mongodb://" + addr + "/?directConnection=true" + query)
		if own > 0 {
			settings.SetTimeout(own)
		}
		client := suite.Must(mongo.Connect(settings))
		t.Cleanup(func() {
			// It tells the server of its sessions, if that is there.
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			defer cancel()
			_ = client.Disconnect(ctx)
		})
		db := client.Database("test")
		return database{db.Collection("notes"), db.GridFSBucket()}
	}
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

// failing returns a wrapped collection, and the count of the finds that its client has sent to a server that treats them so.
func failing(t *testing.T, reg *resil.Registry, how bson.M) (Collection, *atomic.Int64) {
	finds := new(atomic.Int64)
	monitor := &event.CommandMonitor{Started: func(_ context.Context, e *event.CommandStartedEvent) {
		if e.CommandName == "find" {
			finds.Add(1)
		}
	}}
	addr := servers.MongoDB(t, "--setParameter", "enableTestCommands=1").Addr
	client := suite.Must(mongo.Connect(options.Client().ApplyURI("mongodb://" + addr + "/?directConnection=true").SetMonitor(monitor)))
	t.Cleanup(func() { _ = client.Disconnect(context.Background()) })
	how["failCommands"] = bson.A{"find"}
	suite.Check(client.Database("admin").RunCommand(t.Context(),
		bson.D{{Key: "configureFailPoint", Value: "failCommand"}, {Key: "mode", Value: "alwaysOn"}, {Key: "data", Value: how}}).Err())
	return suite.Must(NewResilientCollection(reg, client.Database("test").Collection("notes"))), finds
}

func TestTimeoutDoesNotMakeTheDriverRetryWithoutLimit(t *testing.T) {
	const hostUnreachable = 6
	reg := resil.NewRegistry()
	notes, finds := failing(t, reg, bson.M{"errorCode": hostUnreachable})
	if err := notes.FindOne(t.Context(), bson.M{}).Err(); err == nil || finds.Load() != 2 {
		t.Fatalf("got %v after %d requests, want the 2 of a plain client", err, finds.Load())
	}
	var err error
	for i := 0; i < 500 && !errors.Is(err, resil.ErrOpen); i++ {
		_, err = notes.Find(t.Context(), bson.M{})
		time.Sleep(5 * time.Millisecond)
	}
	if !errors.Is(err, resil.ErrOpen) {
		t.Errorf("the breaker does not count %v", err)
	}
}

func TestTimeoutEndsARead(t *testing.T) {
	reg := resil.NewRegistry()
	notes, _ := failing(t, reg, bson.M{"blockConnection": true, "blockTimeMS": 30_000})
	suite.SetTimeout(t, reg, 200*time.Millisecond)
	if err := notes.FindOne(t.Context(), bson.M{}).Err(); !mongo.IsTimeout(err) || suite.Outcomes(reg)["timeout"] != 1 {
		t.Errorf("%v was counted as %v", err, suite.Outcomes(reg))
	}
}
