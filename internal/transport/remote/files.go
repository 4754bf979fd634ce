package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/bureauhq/bureau/client"
	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/schema"
	"github.com/bureauhq/bureau/internal/transport/localfile"
)

// runOnLocalFiles uploads a call's inputs, runs it to its end and downloads its
// outputs, so that the result reads as if the paths had been used directly.
func runOnLocalFiles(ctx context.Context, c *client.Client, o *op.Operation, call op.Call) op.Result {
	if refusal := checkRights(ctx, c, o); refusal != nil {
		return op.Result{Err: refusal}
	}
	sent := uploads{client: c, ids: map[string]string{}, moved: call.Transfer}
	defer sent.discard(ctx)
	err := localfile.Rewrite(o, &call, func(param, path string) (string, error) { return sent.add(ctx, param, path) })
	if err != nil {
		return op.Result{Err: fault.From(err)}
	}
	r := request(o, call)
	r.Await = true
	if call.Progress != nil {
		r.Progress = func(job client.Job) {
			call.Progress(op.JobState{
				ID: job.ID, Tool: job.Tool, Status: op.JobStatus(job.Status), Progress: job.Progress,
				RequestID: job.RequestID, CreatedAt: job.CreatedAt,
			})
		}
	}
	result := invoke(ctx, c, r)
	if result.Data == nil {
		if result.Err.Code == fault.Unavailable {
			clear(sent.ids) // the job may be running, and the server is out of reach
		}
		return result
	}
	if result.Data, err = download(ctx, c, sent.restorePaths(result.Data), call.Local.Outputs, call.Transfer); err != nil {
		result.Err = fault.From(err)
	}
	return result
}

// uploadSeconds is how long an input stays on the server if this process cannot
// delete it. An unfinished job keeps its inputs for longer.
const uploadSeconds = 24 * 60 * 60

// uploads are the inputs of one call.
type uploads struct {
	client *client.Client
	ids    map[string]string // by path
	moved  op.Transfer
}

func (u uploads) add(ctx context.Context, param, path string) (string, error) {
	if id, ok := u.ids[path]; ok {
		return id, nil
	}
	if _, err := (localfile.Root{}).Input(param, path); err != nil {
		return "", err
	}
	content, err := os.Open(path)
	if err != nil {
		return "", localfile.Unusable(param, path, err)
	}
	defer content.Close()
	info, err := content.Stat()
	if err != nil {
		return "", localfile.Unusable(param, path, err)
	}
	watched := watchedFile{content, u.moved, info.Size()}
	response, err := u.client.Do(ctx, client.Request{
		Operation: "files.upload", Body: io.NewSectionReader(watched, 0, watched.size),
		Text: url.Values{"name": {filepath.Base(path)}, "expires_in_seconds": {strconv.Itoa(uploadSeconds)}},
	})
	if err != nil {
		return "", err
	}
	var file client.File
	if err = response.Decode(&file); err == nil {
		u.ids[path] = file.ID
	}
	return file.ID, err
}

// restorePaths puts each input's path back wherever a job has its id.
func (u uploads) restorePaths(job json.RawMessage) json.RawMessage {
	for path, id := range u.ids {
		job = bytes.ReplaceAll(job, schema.Marshal(id), schema.Marshal(path))
	}
	return job
}

// discard deletes the uploads, which would otherwise count against the quota
// until they expire.
func (u uploads) discard(ctx context.Context) {
	for _, id := range u.ids {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		err := u.client.Call(ctx, "files.delete", map[string]string{"id": id}, nil)
		if cancel(); err != nil {
			return
		}
	}
}

// download fetches a job's files into a folder, and returns the job with their paths.
func download(ctx context.Context, c *client.Client, data json.RawMessage, folder string, moved op.Transfer) (json.RawMessage, error) {
	var job op.JobState
	if err := json.Unmarshal(data, &job); err != nil {
		return nil, fmt.Errorf("decode job: %w", err)
	}
	if job.Result == nil {
		return data, nil
	}
	for i, file := range job.Result.Files {
		// The server's name for a file has no say in where it is written.
		out, err := os.Create(filepath.Join(folder, strconv.Itoa(i)))
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(c.Download(ctx, file.ID, io.NewOffsetWriter(watchedFile{out, moved, file.Size}, 0)), out.Close()); err != nil {
			return nil, err
		}
		job.Result.Files[i].Path = out.Name()
	}
	return json.Marshal(job)
}

// A watchedFile reports how far it has been read for an upload, or written by a download.
type watchedFile struct {
	file  *os.File
	moved op.Transfer
	size  int64
}

func (f watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.report("uploading", offset+int64(len(p)))
	return f.file.ReadAt(p, offset)
}

func (f watchedFile) WriteAt(p []byte, offset int64) (int, error) {
	f.report("downloading", offset+int64(len(p)))
	return f.file.WriteAt(p, offset)
}

func (f watchedFile) report(doing string, position int64) {
	if f.moved != nil {
		f.moved(doing, float64(position)/float64(max(f.size, 1)))
	}
}
