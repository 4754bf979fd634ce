package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// output runs a program to its end, with further variables.
func output(ctx context.Context, variables []string, program string, args ...string) ([]byte, error) {
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Env, command.Stderr = append(os.Environ(), variables...), &complaint
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s%s", command, err, out, &complaint)
	}
	return out, nil
}

// A server is a contender's process, listening on loopback.
type server struct {
	address string
	process *exec.Cmd
}

// start runs the command that command makes for a free address, with its log in
// a file, and waits until the health path answers.
func start(ctx context.Context, log, health string, command func(address string) *exec.Cmd) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{address: free.Addr().String()}
	out, err := os.Create(log)
	if err := errors.Join(err, free.Close()); err != nil {
		return nil, err
	}
	defer out.Close()
	s.process = command(s.address)
	s.process.Stdout, s.process.Stderr = out, out
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	for range 600 {
		if err = s.call(ctx, http.MethodGet, health, "", "", new(json.RawMessage)); err == nil {
			return s, nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	s.stop()
	return nil, fmt.Errorf("%s did not start: %w", s.process, err)
}

func (s *server) stop() {
	_ = s.process.Process.Signal(os.Interrupt) // it may have ended
	_ = s.process.Wait()
}

// call makes one request, and decodes its answer.
func (s *server) call(ctx context.Context, method, path, authorization, body string, answer any) error {
	data, err := s.fetch(ctx, method, path, authorization, body)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, answer)
}

func (s *server) fetch(ctx context.Context, method, path, authorization, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, bytes.NewBufferString(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= 300 {
		return nil, errors.Join(err, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, data))
	}
	return data, nil
}

// memory returns a figure from the process's status, such as VmRSS, in MiB.
func (s *server) memory(figure string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	match := regexp.MustCompile(figure + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return "unknown"
	}
	kib, _ := strconv.Atoi(string(match[1]))
	return fmt.Sprintf("%d MiB", kib>>10)
}
