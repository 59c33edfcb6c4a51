package gcloudclient

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	secretmanager "cloud.google.com/go/secretmanager/apiv1"
	"cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

const secret = "projects/test/secrets/notes"

func Test(t *testing.T) {
	suite.Run(t, suite.Script[Client]{
		Serve: func(t *testing.T) string {
			listener, server := suite.Listen(t), grpc.NewServer()
			secretmanagerpb.RegisterSecretManagerServiceServer(server, &service{})
			go func() { _ = server.Serve(listener) }()
			t.Cleanup(server.Stop)
			return listener.Addr().String()
		},
		Dial: func(t *testing.T, addr string, own time.Duration) Client {
			client := dial(t, addr, own)
			client.CallOptions.AccessSecretVersion = []gax.CallOption{}
			return client
		},
		Defaults:   func(t *testing.T, addr string, own time.Duration) Client { return dial(t, addr, own) },
		OwnTimeout: suite.Prevails,
		Wrap:       func(reg *resil.Registry, plain Client) Client { return suite.Must(NewResilientClient(reg, plain)) },
		Work:       work,
		Held:       held,
		Write:      add,
		Read:       func(ctx context.Context, c Client) error { return suite.Err(access(ctx, c, "0")) },
		Fault:      suite.Fault{Request: "/versions/0"},
	})
}

// dial gives the client its connection, so that it looks for no credentials.
func dial(t *testing.T, addr string, own time.Duration) *secretmanager.Client {
	conn := suite.Must(grpc.NewClient("passthrough:///"+addr, grpc.WithNoProxy(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	client := suite.Must(secretmanager.NewClient(t.Context(), option.WithGRPCConn(conn), option.WithoutAuthentication()))
	t.Cleanup(func() { _ = client.Close() })
	if own > 0 {
		client.CallOptions.AddSecretVersion = []gax.CallOption{gax.WithTimeout(own)}
	}
	return client
}

func add(ctx context.Context, c Client, text string) error {
	return suite.Err(c.AddSecretVersion(ctx, &secretmanagerpb.AddSecretVersionRequest{Parent: secret, Payload: &secretmanagerpb.SecretPayload{Data: []byte(text)}}))
}

func access(ctx context.Context, c Client, version string) (string, error) {
	response, err := c.AccessSecretVersion(ctx, &secretmanagerpb.AccessSecretVersionRequest{Name: secret + "/versions/" + version})
	return string(response.GetPayload().GetData()), err
}

func held(ctx context.Context, c Client) (texts []string) {
	versions := c.ListSecretVersions(ctx, &secretmanagerpb.ListSecretVersionsRequest{Parent: secret})
	for version, err := versions.Next(); !errors.Is(err, iterator.Done); version, err = versions.Next() {
		suite.Check(err)
		texts = append(texts, suite.Must(access(ctx, c, version.GetName())))
	}
	return texts
}

type service struct {
	secretmanagerpb.UnimplementedSecretManagerServiceServer
	store suite.Store
}

func (s *service) AddSecretVersion(_ context.Context, r *secretmanagerpb.AddSecretVersionRequest) (*secretmanagerpb.SecretVersion, error) {
	return &secretmanagerpb.SecretVersion{Name: strconv.Itoa(s.store.Add(string(r.GetPayload().GetData())))}, nil
}

func (s *service) AccessSecretVersion(_ context.Context, r *secretmanagerpb.AccessSecretVersionRequest) (*secretmanagerpb.AccessSecretVersionResponse, error) {
	i, err := strconv.Atoi(strings.TrimPrefix(r.GetName(), secret+"/versions/"))
	if err != nil {
		return nil, status.Error(codes.NotFound, "no such version")
	}
	return &secretmanagerpb.AccessSecretVersionResponse{Payload: &secretmanagerpb.SecretPayload{Data: []byte(s.store.All()[i])}}, nil
}

// ListSecretVersions returns one version a page.
func (s *service) ListSecretVersions(_ context.Context, r *secretmanagerpb.ListSecretVersionsRequest) (*secretmanagerpb.ListSecretVersionsResponse, error) {
	i := len(r.GetPageToken())
	page := &secretmanagerpb.ListSecretVersionsResponse{Versions: []*secretmanagerpb.SecretVersion{{Name: strconv.Itoa(i)}}}
	if i+1 < len(s.store.All()) {
		page.NextPageToken = r.GetPageToken() + "+"
	}
	return page, nil
}

func work(ctx context.Context, c Client, log *suite.Log) {
	log.OK("AddSecretVersion", errors.Join(add(ctx, c, "one"), add(ctx, c, "two")))
	log.Answer("no version", suite.Err(access(ctx, c, "missing")))
	log.Note("every page", held(ctx, c))
}

func TestErrorsOverRESTAreRead(t *testing.T) {
	for code, outcome := range map[int]string{http.StatusNotFound: "expected", http.StatusServiceUnavailable: "failed"} {
		addr := suite.ServeHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			suite.Reply(w, code, suite.Object{"error": suite.Object{"code": code, "message": "no"}})
		}))
		plain := suite.Must(secretmanager.NewRESTClient(t.Context(),
			option.WithEndpoint("http://"+addr), option.WithHTTPClient(&http.Client{Transport: suite.Transport(t)}), option.WithoutAuthentication()))
		reg := resil.NewRegistry()
		err := add(t.Context(), suite.Must(NewResilientClient(reg, plain)), "one")
		if suite.Outcomes(reg)[outcome] != 1 || resil.StatusCode(err) != code || resil.Transient(err) != (outcome == "failed") {
			t.Errorf("%v was counted as %v", err, suite.Outcomes(reg))
		}
	}
}
