const CACHE: access::Cache = access::Cache::Streaming;
