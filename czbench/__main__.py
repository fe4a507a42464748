from czbench.cli.main import main

raise SystemExit(main())
