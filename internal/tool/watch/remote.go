package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// TokenVariable holds a bearer token for the server, unless a file does.
const TokenVariable = "GONVTX_WATCH_TOKEN"

const (
	// usualPath is where the manual serves the handler.
	usualPath = "/debug/gonvtx"
	// answerPatience is how long after a window's end the server may begin to answer. It takes under a second.
	answerPatience = 10 * time.Second
	// transferPatience lets the largest recording arrive at 50 Mbit/s.
	transferPatience = time.Minute
)

// A remote is a running server's hooks/web handler.
type remote struct {
	url       *url.URL
	tokenFile string
	client    *http.Client
}

// IsURL reports whether a target is a running server, and not a package or a binary.
func IsURL(target string) bool { return strings.Contains(target, "://") }

func newRemote(target, tokenFile string, length time.Duration) (*remote, error) {
	address, err := url.Parse(target)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		// Not quoted, since it may hold a password.
		return nil, errors.New("the URL must look like http://localhost:6060" + usualPath)
	}
	address.Path = cmp.Or(address.Path, usualPath)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = length + answerPatience
	transport.DisableKeepAlives = true // the server may have restarted by the next window
	r := &remote{url: address, tokenFile: tokenFile, client: &http.Client{
		Transport: transport,
		Timeout:   length + transferPatience,
		// The token is for this URL alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	_, err = r.token()
	return r, err
}

// String leaves out the parts of the URL that can hold a secret.
func (r *remote) String() string { return r.url.Scheme + "://" + r.url.Host + r.url.Path }

// token reads the file afresh each time, since tokens are replaced while watch runs.
func (r *remote) token() (string, error) {
	token, source := os.Getenv(TokenVariable), TokenVariable
	if r.tokenFile != "" {
		content, err := os.ReadFile(r.tokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token, source = string(content), r.tokenFile
	}
	token = strings.TrimSpace(strings.TrimPrefix(token, "\ufeff"))
	isUnprintable := func(c rune) bool { return c < ' ' || c > '~' }
	if strings.ContainsFunc(token, isUnprintable) || token == "" && r.tokenFile != "" {
		return "", fmt.Errorf("%s must hold a token: one line of ASCII text", source)
	}
	return token, nil
}

// Record returns the server's recording of one window.
func (r *remote) Record(ctx context.Context, length time.Duration) []run.Recording {
	return []run.Recording{run.NewRecording(0, func(file *os.File) error { return r.download(ctx, length, file) })}
}

func (r *remote) download(ctx context.Context, length time.Duration, file *os.File) error {
	response, err := r.get(ctx, length)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	if _, err := io.Copy(file, http.MaxBytesReader(nil, response.Body, capture.MaxWindowBytes)); err != nil {
		return fmt.Errorf("saving the server's recording: %w", err)
	}
	_, err = file.Seek(0, io.SeekStart)
	return err
}

func (r *remote) get(ctx context.Context, length time.Duration) (*http.Response, error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	address := *r.url
	query := address.Query()
	query.Set("seconds", strconv.FormatFloat(length.Seconds(), 'f', -1, 64))
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("asking the server: %w", withoutURL(err))
	}
	return response, nil
}

// withoutURL drops the URL, whose query can hold a secret.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// refusal explains a status. It quotes only the handler's own words: a proxy's page may repeat the token.
func refusal(response *http.Response) error {
	hint := ""
	switch response.StatusCode {
	case http.StatusConflict:
		return run.ErrBusy
	case http.StatusUnauthorized, http.StatusForbidden:
		hint = "; give a token that it takes, with --token-file or " + TokenVariable
	case http.StatusNotFound:
		hint = "; give the URL at which it serves hooks/web"
	case http.StatusServiceUnavailable:
		const longest = 200
		text, _ := io.ReadAll(io.LimitReader(response.Body, longest))
		if strings.HasPrefix(string(text), "cannot record: ") {
			hint = "; it " + strings.TrimSpace(string(text))
		}
	}
	return fmt.Errorf("the server answered %d %s%s", response.StatusCode, http.StatusText(response.StatusCode), hint)
}
