package idwell_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"idwell.example/idwell"
)

func ExampleOpenSnowflakes() {
	ctx := context.Background()
	config := idwell.Config{Servers: strings.Split(os.Getenv("ID_SERVERS"), ",")}
	orders, err := idwell.OpenSnowflakes(ctx, "orders", config)
	if err != nil {
		log.Fatal(err)
	}
	defer orders.Close()

	id, err := orders.Next(ctx)
	if err != nil {
		log.Fatal(err)
	}
	made, err := orders.Time(id)
	fmt.Println(id, made, err)
}

func ExampleOpenTickets() {
	ctx := context.Background()
	config := idwell.Config{Servers: strings.Split(os.Getenv("ID_SERVERS"), ",")}
	invoices, err := idwell.OpenTickets(ctx, "invoices", config)
	if err != nil {
		log.Fatal(err)
	}
	defer invoices.Close()

	fmt.Println(invoices.Next(ctx))
	// Output: 1 <nil>
}

func ExampleError() {
	_, err := idwell.OpenSnowflakes(context.Background(), "orders", idwell.Config{})

	var failure *idwell.Error
	if errors.As(err, &failure) {
		fmt.Println(failure.Code)
	}
	// Output: invalid_argument
}

func Example_json() {
	type Order struct {
		ID int64 `json:"id,string"`
	}
	text, err := json.Marshal(Order{ID: 2137087229132230657})
	fmt.Println(string(text), err)
	// Output: {"id":"2137087229132230657"} <nil>
}
