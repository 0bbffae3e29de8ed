package table_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/farrier/farrier/table"
)

func Example() {
	const file = `Field trial, spring

plot;Yield;rain;remarks
north;4,5;310;hail
south;3,25;NA;
`
	r, err := table.NewReader(strings.NewReader(file), "trial.csv")
	if err != nil {
		log.Fatal(err)
	}
	response, err := r.Find("yield")
	if err != nil {
		log.Fatal(err)
	}
	r.Require(response)
	if err := r.Select([]int{response, 2, 0}); err != nil {
		log.Fatal(err)
	}
	for r.Next() {
		fmt.Println(r.Row())
	}
	if err := r.Err(); err != nil {
		log.Fatal(err)
	}
	for j, name := range r.Columns() {
		fmt.Println(name, r.Kind(j))
	}
	fmt.Println(strings.Join(r.Notes(), "\n"))
	// Output:
	// [4.5 310 NaN]
	// [3.25 NaN NaN]
	// plot identifier
	// Yield number
	// rain number
	// remarks unread
	// skipped 1 line above the header on line 3, starting with "Field trial, spring"
	// numbers are read with a decimal comma
}

func ExampleReader_Find() {
	r, err := table.NewReader(strings.NewReader("height,weight\n170,65\n"), "people.csv")
	if err != nil {
		log.Fatal(err)
	}
	_, err = r.Find("wieght")
	fmt.Println(err)
	// Output: people.csv, line 1: no column is named "wieght"; did you mean "weight"?
}
