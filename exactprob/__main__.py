from exactprob.cli import main

raise SystemExit(main())
