openapi: 3.1.0
info: {title: eddyq, version: "1"}
