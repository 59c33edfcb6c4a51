package githubclient

import (
	"context"
	"iter"

	"github.com/google/go-github/v93/github"
)

//go:generate go tool resilgen

// GistsService is the methods of github.GistsService that are called through a wrapper.
//
//resil:client name=github.GistsService
//resil:timeout 10s // a first guess: resilgen tune proposes one from real traffic
//resil:breaker
//resil:expect 404 // and the library's other answers, which resilgen explain lists
type GistsService interface {
	//resil:timeout covers=open // limits getting the result, not reading it
	Create(ctx context.Context, body github.CreateGistRequest) (*github.Gist, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	CreateComment(ctx context.Context, gistID string, body github.CreateGistCommentRequest) (*github.GistComment, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	Delete(ctx context.Context, id string) (*github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	DeleteComment(ctx context.Context, gistID string, commentID int64) (*github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	Fork(ctx context.Context, id string) (*github.Gist, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	Get(ctx context.Context, id string) (*github.Gist, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	GetComment(ctx context.Context, gistID string, commentID int64) (*github.GistComment, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	GetRevision(ctx context.Context, id string, sha string) (*github.Gist, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	IsStarred(ctx context.Context, id string) (bool, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	List(ctx context.Context, user string, opts *github.GistListOptions) ([]*github.Gist, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	ListAll(ctx context.Context, opts *github.GistListOptions) ([]*github.Gist, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	ListAllIter(ctx context.Context, opts *github.GistListOptions) iter.Seq2[*github.Gist, error]
	//resil:timeout covers=open // limits getting the result, not reading it
	ListComments(ctx context.Context, gistID string, opts *github.ListOptions) ([]*github.GistComment, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	ListCommentsIter(ctx context.Context, gistID string, opts *github.ListOptions) iter.Seq2[*github.GistComment, error]
	//resil:timeout covers=open // limits getting the result, not reading it
	ListCommits(ctx context.Context, id string, opts *github.ListOptions) ([]*github.GistCommit, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	ListCommitsIter(ctx context.Context, id string, opts *github.ListOptions) iter.Seq2[*github.GistCommit, error]
	//resil:timeout covers=open // limits getting the result, not reading it
	ListForks(ctx context.Context, id string, opts *github.ListOptions) ([]*github.GistFork, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	ListForksIter(ctx context.Context, id string, opts *github.ListOptions) iter.Seq2[*github.GistFork, error]
	//resil:timeout covers=open // limits getting the result, not reading it
	ListIter(ctx context.Context, user string, opts *github.GistListOptions) iter.Seq2[*github.Gist, error]
	//resil:timeout covers=open // limits getting the result, not reading it
	ListStarred(ctx context.Context, opts *github.GistListOptions) ([]*github.Gist, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	ListStarredIter(ctx context.Context, opts *github.GistListOptions) iter.Seq2[*github.Gist, error]
	//resil:timeout covers=open // limits getting the result, not reading it
	Star(ctx context.Context, id string) (*github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	Unstar(ctx context.Context, id string) (*github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	Update(ctx context.Context, id string, body github.UpdateGistRequest) (*github.Gist, *github.Response, error)
	//resil:timeout covers=open // limits getting the result, not reading it
	UpdateComment(ctx context.Context, gistID string, commentID int64, body github.UpdateGistCommentRequest) (*github.GistComment, *github.Response, error)
}

var _ GistsService = (*github.GistsService)(nil)
