package inprocess

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
)

// Transport returns a transport that serves every request from the handler, whatever its host. It opens no socket.
// A handler that flushes streams its response. One that panics with http.ErrAbortHandler fails the request.
func Transport(handler http.Handler) http.RoundTripper { return transport{handler} }

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	incoming, err := asIncoming(ctx, request)
	if err != nil {
		cancel()
		return nil, err
	}
	writer := &responseWriter{ResponseRecorder: httptest.NewRecorder(), ready: make(chan *http.Response, 1)}
	go writer.serve(t.handler, incoming)

	select {
	case <-ctx.Done():
		cancel()
		return nil, ctx.Err()
	case response := <-writer.ready:
		if response == nil {
			cancel()
			return nil, io.ErrUnexpectedEOF
		}
		response.Request = request
		response.Body = body{Reader: response.Body, cancel: cancel}
		return response, nil
	}
}

// asIncoming returns a client's request as a server would see it.
func asIncoming(ctx context.Context, request *http.Request) (*http.Request, error) {
	var content []byte
	if request.Body != nil {
		defer func() { _ = request.Body.Close() }()
		var err error
		if content, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	incoming := request.Clone(ctx)
	incoming.Body = io.NopCloser(bytes.NewReader(content))
	incoming.ContentLength = int64(len(content))
	incoming.RequestURI = request.URL.RequestURI()
	incoming.URL = &url.URL{Path: request.URL.Path, RawPath: request.URL.RawPath, RawQuery: request.URL.RawQuery}
	incoming.RemoteAddr = "127.0.0.1:0"
	if incoming.Host == "" {
		incoming.Host = request.URL.Host
	}
	if request.URL.Scheme == "https" {
		incoming.TLS = &tls.ConnectionState{HandshakeComplete: true}
	}
	return incoming, ctx.Err()
}

// responseWriter collects a response until the handler returns or flushes. After a flush it writes to a pipe.
type responseWriter struct {
	*httptest.ResponseRecorder
	// ready receives the response, or nil if the handler aborts before there is one.
	ready  chan *http.Response
	ctx    context.Context
	stream *io.PipeWriter
}

func (w *responseWriter) serve(handler http.Handler, request *http.Request) {
	w.ctx = request.Context()
	defer func() {
		cause := recover()
		switch {
		case cause != nil && cause != any(http.ErrAbortHandler):
			panic(cause)
		case w.stream != nil && cause != nil:
			_ = w.stream.CloseWithError(io.ErrUnexpectedEOF)
		case w.stream != nil:
			_ = w.stream.Close()
		case cause != nil:
			w.ready <- nil
		default:
			response := w.Result()
			response.ContentLength = int64(w.Body.Len())
			w.ready <- response
		}
	}()
	// This hides the recorder's WriteString, which would bypass the pipe.
	handler.ServeHTTP(struct {
		http.ResponseWriter
		http.Flusher
	}{w, w}, request)
}

func (w *responseWriter) Write(content []byte) (int, error) {
	if w.stream != nil {
		return w.stream.Write(content)
	}
	return w.ResponseRecorder.Write(content)
}

func (w *responseWriter) Flush() {
	if w.stream != nil {
		return
	}
	reader, writer := io.Pipe()
	// A watch that ends with EOF ends quietly. An error would become one more event, which nobody receives.
	context.AfterFunc(w.ctx, func() { _ = writer.Close() })
	w.stream = writer
	response := w.Result()
	response.Body = io.NopCloser(io.MultiReader(response.Body, reader))
	w.ready <- response
}

// body ends the handler's context when the client closes it.
type body struct {
	io.Reader
	cancel context.CancelFunc
}

func (b body) Close() error {
	b.cancel()
	return nil
}
