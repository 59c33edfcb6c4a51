package kubernetesclient

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/resilgen/resilgen/examples/lab/conformance/internal/suite"
	"github.com/resilgen/resilgen/runtime/resil"
)

func Test(t *testing.T) {
	suite.Run(t, suite.Script[ConfigMapInterface]{
		Serve:      serve,
		Dial:       dial,
		Defaults:   dial, // its retries cannot be turned off
		OwnTimeout: suite.ShorterWins,
		Wrap: func(reg *resil.Registry, plain ConfigMapInterface) ConfigMapInterface {
			return suite.Must(NewResilientConfigMapInterface(reg, plain))
		},
		Work: work,
		Held: func(ctx context.Context, c ConfigMapInterface) (names []string) {
			for _, item := range suite.Must(c.List(ctx, metav1.ListOptions{})).Items {
				names = append(names, item.Name)
			}
			return names
		},
		Write: create,
		Read: func(ctx context.Context, c ConfigMapInterface) error {
			return suite.Err(c.Get(ctx, "one", metav1.GetOptions{}))
		},
		Await: func(ctx context.Context, c ConfigMapInterface, text string) error {
			watcher := suite.Must(c.Watch(ctx, metav1.ListOptions{}))
			defer watcher.Stop()
			if item, ok := (<-watcher.ResultChan()).Object.(*corev1.ConfigMap); !ok || item.Name != text {
				return errors.New("the watch ended")
			}
			return nil
		},
		Fault: suite.HTTPFault,
	})
}

func dial(t *testing.T, addr string, own time.Duration) ConfigMapInterface {
	config := &rest.Config{Host: "http://" + addr, Transport: suite.Transport(t), QPS: -1, Timeout: own, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
	return suite.Must(typed.NewForConfig(config)).ConfigMaps("default")
}

func create(ctx context.Context, c ConfigMapInterface, name string) error {
	return suite.Err(c.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}))
}

func serve(t *testing.T) string {
	const path = "/api/v1/namespaces/default/configmaps"
	var store suite.Store
	added := make(chan string)
	item := func(name string) suite.Object {
		return suite.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": suite.Object{"name": name}}
	}
	refuse := func(w http.ResponseWriter, code int, reason metav1.StatusReason) {
		suite.Reply(w, code, suite.Object{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": reason})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var sent corev1.ConfigMap
		suite.Check(json.NewDecoder(r.Body).Decode(&sent))
		if sent.Name == "one" && store.All() != nil {
			refuse(w, http.StatusConflict, metav1.StatusReasonAlreadyExists)
			return
		}
		store.Add(sent.Name)
		select {
		case added <- sent.Name:
		default:
		}
		suite.Reply(w, http.StatusCreated, item(sent.Name))
	})
	mux.HandleFunc("GET "+path+"/{name}", func(w http.ResponseWriter, r *http.Request) {
		if slices.Contains(store.All(), r.PathValue("name")) {
			suite.Reply(w, http.StatusOK, item(r.PathValue("name")))
		} else {
			refuse(w, http.StatusNotFound, metav1.StatusReasonNotFound)
		}
	})
	mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("watch") {
			w.Header().Set("Content-Type", "application/json")
			suite.Check(http.NewResponseController(w).Flush())
			select {
			case name := <-added:
				suite.Check(json.NewEncoder(w).Encode(suite.Object{"type": "ADDED", "object": item(name)}))
			case <-r.Context().Done():
			}
			return
		}
		var items []suite.Object
		for _, name := range store.All() {
			items = append(items, item(name))
		}
		suite.Reply(w, http.StatusOK, suite.Object{"apiVersion": "v1", "kind": "ConfigMapList", "items": items})
	})
	return suite.ServeHTTP(t, mux)
}

func work(ctx context.Context, c ConfigMapInterface, log *suite.Log) {
	log.OK("Create", create(ctx, c, "one"))
	log.Answer("one that exists", create(ctx, c, "one"))
	missing, err := c.Get(ctx, "missing", metav1.GetOptions{})
	log.Answer("one that does not", err)
	log.Note("as the library's helpers see it", apierrors.IsNotFound(err), missing != nil)
}
