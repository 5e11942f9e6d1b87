// Renderfarm renders the tiles of a film and uploads them to a storage gateway.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"github.com/klauspost/compress/snappy"
)

const tiles, tileBytes = 48, 32 << 10

func gateway(ln net.Listener) {
	for {
		conn, err := ln.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			in := bufio.NewReader(conn)
			for {
				req, err := http.ReadRequest(in)
				if err != nil {
					return
				}
				digest := crc32.NewIEEE()
				if _, err := io.Copy(digest, req.Body); err != nil {
					return
				}
				fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nEtag: %d\r\nContent-Length: 0\r\n\r\n", digest.Sum32())
			}
		}()
	}
}

func render(n int) []byte {
	device.Kernel(6 * time.Millisecond)
	tile := make([]byte, tileBytes)
	for i := range tile {
		tile[i] = byte(i*n>>6 ^ i>>8)
	}
	return snappy.Encode(nil, tile)
}

func putObject(client *http.Client, url string, data []byte) (etag string) {
	req, err := http.NewRequest("PUT", url, bytes.NewReader(data))
	if err != nil {
		log.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/octet-stream")
	req.Header.Set("Expect", "100-continue")
	resp, err := client.Do(req)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.Header.Get("Etag")
}

func main() {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer ln.Close()
	go gateway(ln)
	client := &http.Client{Transport: &http.Transport{
		IdleConnTimeout:       time.Minute,
		ExpectContinueTimeout: 20 * time.Millisecond,
	}}
	manifest := crc32.NewIEEE()
	for n := range tiles {
		fmt.Fprintln(manifest, putObject(client, fmt.Sprintf("http://%s/tiles/%d", ln.Addr(), n), render(n)))
	}
	fmt.Println("checksum", manifest.Sum32())
}
